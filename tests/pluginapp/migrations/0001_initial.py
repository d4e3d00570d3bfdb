import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('cms', '0034_remove_pagecontent_placeholders'),
    ]

    operations = [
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
            ],
            bases=('cms.cmsplugin',),
        ),
        migrations.CreateModel(
            name='Product',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=50)),
                ('for_sale', models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name='Condition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.CharField(max_length=50)),
                ('offer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='pluginapp.offer')),
            ],
        ),
        migrations.AddField(
            model_name='offer',
            name='extras',
            field=models.ManyToManyField(blank=True, related_name='+', to='pluginapp.product'),
        ),
        migrations.AddField(
            model_name='offer',
            name='product',
            field=models.ForeignKey(limit_choices_to={'for_sale': True}, on_delete=django.db.models.deletion.PROTECT, to='pluginapp.product'),
        ),
        migrations.CreateModel(
            name='Teaser',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.CharField(max_length=50)),
                ('extended_object', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.CASCADE, to='cms.pagecontent')),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
