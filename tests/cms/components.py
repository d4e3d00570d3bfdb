"""Components of djangocms-frontend, posts and recipes, made without the tools."""

from cms.api import add_plugin
from cms.models import Page
from cms.utils.apphook_reload import reload_urlconf
from djangocms_stories.cms_appconfig import StoriesConfig, config_defaults
from djangocms_stories.models import Post, PostContent

from tests.cms.site import slot
from tests.recipes.models import Recipe, RecipeContent

PHONE = "030 23125 100"


def component(placeholder, short_type, parent=None, language="en", **config):
    """component(slot(page), "Heading", heading="Oak"), as frontend's docs make one from code."""
    plugin = add_plugin(placeholder, f"{short_type}Plugin", language, target=parent, config=config)
    plugin.initialize_from_form().save()
    return plugin


def button(placeholder, label, address="https://example.com/", parent=None):
    link = address if isinstance(address, dict) else {"external_link": address}
    return component(placeholder, "TextLink", parent, name=label, link=link, link_type="btn")


def fill_landing(main, topic="Kitchens"):
    """30 components, of which 6 are texts: a hero, three cards, a FAQ and a call to action."""

    def text(words, parent):
        add_plugin(main, "TextPlugin", "en", target=parent, body=f"<p>{words}</p>")

    hero = component(main, "Jumbotron")
    component(main, "Heading", hero, heading=f"{topic} made to measure", heading_level="h1")
    text(f"We plan, build and fit {topic.lower()} in solid wood, to last a lifetime.", hero)
    button(main, "Get a quote", parent=hero)
    row = component(main, "GridRow", component(main, "GridContainer"))
    for step in ("Plan", "Build", "Fit"):
        card = component(main, "Card", component(main, "GridColumn", row, md_col=4))
        inner = component(main, "CardInner", card, inner_type="card-body")
        component(main, "Heading", inner, heading=f"We {step.lower()}", heading_level="h3")
        text(f"{step}: one joiner looks after your {topic.lower()} from start to finish.", inner)
    faq = component(main, "Accordion")
    for question, answer in [("How long does it take?", "Eight weeks"), ("Which woods?", "Oak")]:
        item = component(main, "AccordionItem", faq, accordion_item_header=question)
        text(f"{answer}, as a rule. Ask us about your {topic.lower()}.", item)
    closing = component(main, "GridContainer")
    component(main, "Heading", closing, heading=f"Call us on {PHONE}", heading_level="h2")
    button(main, f"Call {PHONE}", "tel:+493023125100", closing)
    component(main, "Badge", closing, badge_text="Free advice")


def landing(build, title="Kitchens", publish=True, **more):
    page = build.page(title, publish=False, **more)
    fill_landing(slot(page), title)
    if publish:
        build.publish(page)
    return page


def make_blog(build, **options):
    """At /en/blog/. Call `remove_blog` afterwards, or use the fixture `blog`."""
    own = {"url_patterns": "slug", "template_prefix": "pluginapp/blog", **options}
    config = StoriesConfig.objects.create(namespace="blog", **config_defaults | own)
    build.page("Blog", apphook="StoriesApp", apphook_namespace="blog")
    reload_urlconf()
    return config


def remove_blog():
    """Its addresses would outlive its page."""
    Page.objects.update(application_urls=None)
    reload_urlconf()


def post(build, title, *html, publish=True, **fields):
    owner = Post.objects.create(app_config=StoriesConfig.objects.first())
    contents = PostContent.objects.with_user(build.author)
    content = contents.create(post=owner, language="en", title=title, **fields)
    content.placeholders.create(slot="content")
    return build.fill(owner, html, "en", publish)


def recipe(build, title, *html, publish=True):
    owner = Recipe.objects.create()
    contents = RecipeContent.objects.with_user(build.author)
    contents.create(recipe=owner, language="en", title=title).placeholders.create(slot="content")
    return build.fill(owner, html, "en", publish)
