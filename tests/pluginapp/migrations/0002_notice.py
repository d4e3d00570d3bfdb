import django.db.models.deletion
import djangocms_text.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cms', '0034_remove_pagecontent_placeholders'),
        ('pluginapp', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('cmsplugin_ptr', models.OneToOneField(auto_created=True, on_delete=django.db.models.deletion.CASCADE, parent_link=True, primary_key=True, related_name='%(app_label)s_%(class)s', serialize=False, to='cms.cmsplugin')),
                ('headline', models.CharField(max_length=60)),
                ('details', models.TextField(blank=True)),
                ('small_print', djangocms_text.fields.HTMLField(blank=True)),
                ('css_class', models.CharField(blank=True, max_length=60)),
                ('guests', models.PositiveIntegerField(default=1)),
            ],
            bases=('cms.cmsplugin',),
        ),
    ]
