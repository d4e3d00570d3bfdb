from datetime import UTC, datetime

import pytest
from cms.api import add_plugin

from tests.cms.plugins.trees import PLUGIN_RIGHTS
from tests.cms.site import CREATE, EDIT, PUBLISH, version
from tests.pluginapp.models import Product


@pytest.fixture
def editor(make_user):
    return make_user("editor", "aitools.use_chat", *EDIT, *CREATE, *PUBLISH, *PLUGIN_RIGHTS)


@pytest.fixture
def bike(db):
    return Product.objects.create(name="Bike")


@pytest.fixture
def shop(build, bike):
    """Live, with the layout “Intro Row -Column --Spring Partner | Aside”."""
    page = build.page("Shop", template="tests/two_slots.html", publish=False)
    slots = {each.slot: each for each in version(page).content.placeholders.all()}
    main = slots["content"]
    add_plugin(main, "TextPlugin", "en", body="<p>Intro</p>")
    column = add_plugin(main, "ColumnPlugin", "en", target=add_plugin(main, "RowPlugin", "en"))
    offer = add_plugin(
        main,
        "OfferPlugin",
        "en",
        target=column,
        headline="Spring",
        size="l",
        product=bike,
        options={"stock": 3},
        ends=datetime(2027, 3, 1, 12, tzinfo=UTC),
        internal_note="Kept",
    )
    offer.extras.add(bike)
    link = {"external_link": "https://example.com/"}
    add_plugin(main, "LinkPlugin", "en", name="Partner", link=link, attributes={"rel": "help"})
    add_plugin(slots["sidebar"], "TextPlugin", "en", body="<p>Aside</p>")
    build.publish(page)
    return page
