from django.db import migrations, models


def give_origins(apps, schema_editor):
    """From the present names, so that two sites with the same records agree."""
    for name in ('Agent', 'ToolRecord'):
        model = apps.get_model('aitools', name)
        rows = model.objects.using(schema_editor.connection.alias)
        room, seen = model._meta.get_field('origin').max_length - 6, {}
        for row in rows.filter(origin='').order_by('name'):
            stem = f'added:{row.name}'[:room]
            seen[stem] = number = seen.get(stem, 0) + 1
            rows.filter(pk=row.pk).update(origin=stem if number == 1 else f'{stem}:{number}')


class Migration(migrations.Migration):

    dependencies = [
        ('aitools', '0001_initial'),
    ]

    # PostgreSQL refuses to alter a table after its rows were changed in the same transaction.
    atomic = False

    operations = [
        migrations.AddField(
            model_name='agent',
            name='origin',
            field=models.CharField(blank=True, db_index=True, editable=False, max_length=120),
        ),
        migrations.AlterField(
            model_name='toolrecord',
            name='origin',
            field=models.CharField(blank=True, db_index=True, editable=False, max_length=64),
        ),
        migrations.RunPython(give_origins, migrations.RunPython.noop, atomic=True),
    ]
