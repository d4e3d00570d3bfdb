from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Order',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('item', models.CharField(max_length=200)),
                ('status', models.CharField(choices=[('quoted', 'Quoted'), ('building', 'Building'), ('ready', 'Ready'), ('delivered', 'Delivered')], default='quoted', max_length=10)),
                ('price', models.DecimalField(decimal_places=2, max_digits=8)),
                ('due', models.DateField(blank=True, null=True)),
                ('delivery_address', models.TextField(blank=True)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
    ]
