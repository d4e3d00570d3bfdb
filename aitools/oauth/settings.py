"""django-oauth-toolkit's settings for MCP clients. A site imports them into its own."""

SCOPE = "mcp"
GRANT_TYPES = ["authorization_code", "refresh_token"]

UP_TO_THE_SITE = {
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    # Registration allows http only for the user's own computer. Cursor has a scheme of its own.
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    # A client registers before anyone has signed in. It gains nothing until a user consents.
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    # Spent refresh tokens are kept to notice their reuse, and this lets `cleartokens` drop them.
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
}

OAUTH2_PROVIDER = UP_TO_THE_SITE | {
    "SCOPES": {SCOPE: "Use the tools of an agent"},
    "OAUTH2_VALIDATOR_CLASS": "aitools.oauth.validator.Validator",
    "OAUTH2_GRANT_TYPES_SUPPORTED": GRANT_TYPES,
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": [
        "none",
        "client_secret_basic",
        "client_secret_post",
    ],
    "PKCE_REQUIRED": True,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
