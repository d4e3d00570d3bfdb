"""The usage page: what the assistant did and what it cost, by day, user, agent and tool."""
