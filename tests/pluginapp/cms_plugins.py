from cms.plugin_base import CMSPluginBase
from cms.plugin_pool import plugin_pool
from django.contrib import admin
from djangocms_link.cms_plugins import LinkPlugin

from tests.pluginapp.models import Condition, Notice, Offer

# djangocms-frontend takes this plugin off the structure board. The tests need both kinds of link.
LinkPlugin.parent_classes = None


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


@plugin_pool.register_plugin
class NoticePlugin(CMSPluginBase):
    name = "Notice"
    model = Notice
    render_template = "pluginapp/notice.html"
