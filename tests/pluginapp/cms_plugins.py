from cms.plugin_base import CMSPluginBase
from cms.plugin_pool import plugin_pool
from django.contrib import admin

from tests.pluginapp.models import Condition, Offer


@plugin_pool.register_plugin
class OfferPlugin(CMSPluginBase):
    name = "Offer"
    model = Offer
    render_template = "pluginapp/offer.html"
    readonly_fields = ["internal_note"]


@plugin_pool.register_plugin
class RowPlugin(CMSPluginBase):
    name = "Row"
    render_template = "pluginapp/box.html"
    allow_children = True
    child_classes = ["ColumnPlugin"]
    allowed_slots = ["content"]


@plugin_pool.register_plugin
class ColumnPlugin(CMSPluginBase):
    name = "Column"
    render_template = "pluginapp/box.html"
    allow_children = True
    parent_classes = ["RowPlugin"]


class ConditionInline(admin.TabularInline):
    model = Condition


@plugin_pool.register_plugin
class TermsPlugin(CMSPluginBase):
    name = "Terms"
    model = Offer
    render_template = "pluginapp/offer.html"
    inlines = [ConditionInline]
