from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("aitools", "0005_costs_and_sources")]

    operations = [
        migrations.AddField(
            model_name="upload", name="for_pages", field=models.BinaryField(default=b"")
        ),
        migrations.AddField(
            model_name="upload", name="is_attachment", field=models.BooleanField(default=True)
        ),
    ]
