from django import forms
from django.contrib import admin

from tests.testapp.models import Brand, CallReport, Order, Product, Tag


class ProductForm(forms.ModelForm):
    class Meta:
        widgets = {"door_code": forms.PasswordInput}

    def clean_name(self):
        return self.cleaned_data["name"].replace("(tm)", "™")

    def clean(self):
        super().clean()
        price, cost = self.cleaned_data.get("price"), self.instance.cost
        if price is not None and price < cost:
            raise forms.ValidationError("We do not sell at a loss.")


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    form = ProductForm
    ordering = ["cost"]
    prepopulated_fields = {"slug": ["name"]}
    readonly_fields = ["sold"]
    search_fields = ["name", "cost"]

    def formfield_for_foreignkey(self, db_field, request, **kwargs):
        return db_field.formfield(queryset=Brand.objects.filter(active=True).order_by("pk"))

    def save_model(self, request, obj, form, change):
        obj.saved_by = request.user.get_username()
        super().save_model(request, obj, form, change)


@admin.register(Order)
class OrderAdmin(admin.ModelAdmin):
    """Clerks see their own orders, and each state takes something away from them."""

    def get_queryset(self, request):
        orders = super().get_queryset(request)
        return orders if request.user.is_superuser else orders.filter(clerk=request.user)

    def has_view_permission(self, request, obj=None):
        return super().has_view_permission(request) and not (obj and obj.state == "hidden")

    def has_change_permission(self, request, obj=None):
        closed = obj and obj.state in ("hidden", "shipped")
        return super().has_change_permission(request) and not closed

    def get_exclude(self, request, obj=None):
        return ["note"] if obj and obj.state == "discreet" and not request.user.is_superuser else []

    def get_readonly_fields(self, request, obj=None):
        return ["product"] if obj and obj.state == "paid" else []


admin.site.register([Brand, Tag, CallReport])
