import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('cms', '0045_pageurl_site_unique_path'),
    ]

    operations = [
        migrations.CreateModel(
            name='Product',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=50)),
                ('for_sale', models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name='Offer',
            fields=[
                ('cmsplugin_ptr', models.OneToOneField(auto_created=True, on_delete=django.db.models.deletion.CASCADE, parent_link=True, primary_key=True, related_name='%(app_label)s_%(class)s', serialize=False, to='cms.cmsplugin')),
                ('headline', models.CharField(help_text='Shown in bold.', max_length=20)),
                ('size', models.CharField(choices=[('s', 'Small'), ('l', 'Large')], default='s', max_length=1)),
                ('options', models.JSONField(blank=True, default=dict)),
                ('framed', models.BooleanField(default=True)),
                ('ends', models.DateTimeField(blank=True, null=True)),
                ('internal_note', models.CharField(blank=True, max_length=50)),
                ('extras', models.ManyToManyField(blank=True, related_name='+', to='pluginapp.product')),
                ('product', models.ForeignKey(limit_choices_to={'for_sale': True}, on_delete=django.db.models.deletion.PROTECT, to='pluginapp.product')),
            ],
            bases=('cms.cmsplugin',),
        ),
    ]
