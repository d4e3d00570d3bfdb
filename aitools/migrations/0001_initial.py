import aitools.models.tokens
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True, verbose_name='name')),
                ('description', models.TextField(blank=True, help_text='Editors see this when they pick an agent.', verbose_name='description')),
                ('prompt', models.TextField(blank=True, help_text='Instructions for the model.', verbose_name='prompt')),
                ('enabled', models.BooleanField(default=True, verbose_name='enabled')),
                ('provider', models.CharField(blank=True, max_length=100, verbose_name='provider')),
                ('model', models.CharField(blank=True, help_text="Empty means the provider's own.", max_length=200, verbose_name='model')),
                ('temperature', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(2)], verbose_name='temperature')),
                ('top_p', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)], verbose_name='top p')),
                ('max_tokens', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1)], verbose_name='longest answer in tokens')),
                ('reasoning_effort', models.CharField(blank=True, max_length=20, verbose_name='reasoning effort')),
                ('max_steps', models.PositiveSmallIntegerField(blank=True, help_text="Requests to the model for one message. Empty means the site's setting.", null=True, validators=[django.core.validators.MinValueValidator(1)], verbose_name='step budget')),
                ('sites', models.JSONField(blank=True, default=list, verbose_name='sites')),
            ],
            options={
                'verbose_name': 'agent',
                'verbose_name_plural': 'agents',
                'ordering': ['name'],
                'permissions': [('use_chat', 'Can chat with the assistant'), ('use_agent', 'Can use agent')],
            },
        ),
        migrations.CreateModel(
            name='IndexedSource',
            fields=[
                ('name', models.CharField(max_length=200, primary_key=True, serialize=False)),
                ('signature', models.CharField(max_length=64)),
                ('revision', models.UUIDField(default=uuid.uuid4)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='SyncMark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=120, unique=True)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ToolRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='The model calls the tool by this name.', max_length=64, unique=True, validators=[django.core.validators.RegexValidator('\\A[a-z][a-z0-9_]{0,63}\\Z', 'Use lower-case letters, digits and _.')], verbose_name='name')),
                ('tool_class', models.CharField(max_length=64, verbose_name='class')),
                ('description', models.TextField(blank=True, help_text="For staff. Empty means the class's own.", verbose_name='description')),
                ('prompt', models.TextField(blank=True, help_text="For the model. Empty means the class's own.", verbose_name='prompt')),
                ('enabled', models.BooleanField(default=False, verbose_name='enabled')),
                ('is_default', models.BooleanField(default=False, help_text='Offered in every chat, with any agent or none.', verbose_name='default')),
                ('deferred', models.BooleanField(default=False, help_text='Left out of requests until the model finds it with the tool search.', verbose_name='deferred')),
                ('skip_approval', models.BooleanField(default=False, help_text='Its changes are made at once. They are still shown and logged.', verbose_name='runs without approval')),
                ('restricted', models.BooleanField(default=False, help_text='Only for the users and groups that are granted its use.', verbose_name='restricted')),
                ('sites', models.JSONField(blank=True, default=list, verbose_name='sites')),
                ('config', models.JSONField(blank=True, default=dict, verbose_name='configuration')),
                ('origin', models.CharField(blank=True, editable=False, max_length=64)),
            ],
            options={
                'verbose_name': 'tool',
                'verbose_name_plural': 'tools',
                'ordering': ['name'],
                'permissions': [('use_toolrecord', 'Can use restricted tool'), ('exempt_toolrecord', 'Can exempt tool from approval'), ('use_outside_tools', 'Can use tools that act in other systems'), ('read_files', 'Can read files through the assistant'), ('write_files', 'Can write files through the assistant')],
                'indexes': [models.Index(condition=models.Q(('restricted', True)), fields=['tool_class'], name='aitools_restricted')],
            },
        ),
        migrations.CreateModel(
            name='AccessToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='Where it is used. Approval requests show this.', max_length=60, verbose_name='name')),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='created')),
                ('expires_at', models.DateTimeField(default=aitools.models.tokens.default_expiry, verbose_name='expires')),
                ('revoked_at', models.DateTimeField(null=True, verbose_name='revoked')),
                ('last_used_at', models.DateTimeField(null=True, verbose_name='last used')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
                ('agent', models.ForeignKey(help_text="The client gets this agent's tools, with your rights.", on_delete=django.db.models.deletion.CASCADE, related_name='+', to='aitools.agent', verbose_name='agent')),
            ],
            options={
                'verbose_name': 'MCP token',
                'verbose_name_plural': 'MCP tokens',
                'ordering': ['-created_at'],
                'default_permissions': ('add',),
            },
        ),
        migrations.CreateModel(
            name='Call',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='time')),
                ('user_name', models.CharField(max_length=254, verbose_name='user')),
                ('agent_name', models.CharField(blank=True, max_length=100, verbose_name='agent')),
                ('tool_name', models.CharField(max_length=64, verbose_name='tool')),
                ('tool_class', models.CharField(blank=True, max_length=64, verbose_name='class')),
                ('record_id', models.BigIntegerField(null=True)),
                ('site_id', models.IntegerField(null=True)),
                ('source', models.CharField(choices=[('chat', 'chat'), ('api', 'Python or command'), ('admin', 'admin'), ('context', 'context'), ('mcp', 'MCP'), ('undo', 'undo')], max_length=10, verbose_name='source')),
                ('position', models.PositiveSmallIntegerField(default=0)),
                ('arguments', models.JSONField(default=dict, verbose_name='arguments')),
                ('is_write', models.BooleanField(default=False)),
                ('preview', models.JSONField(default=list)),
                ('unticked', models.JSONField(default=list)),
                ('corrected', models.BooleanField(default=False)),
                ('decision', models.CharField(blank=True, choices=[('approved', 'approved'), ('rejected', 'rejected'), ('exempt', 'exempt from approval')], max_length=10, verbose_name='decision')),
                ('status', models.CharField(choices=[('waiting', 'waiting for approval'), ('approved', 'approved'), ('started', 'started'), ('delegated', 'with a sub-agent'), ('succeeded', 'succeeded'), ('failed', 'failed'), ('denied', 'denied'), ('rejected', 'rejected'), ('conflict', 'conflict'), ('cancelled', 'not run'), ('unknown', 'outcome unknown')], max_length=10, verbose_name='outcome')),
                ('result_json', models.TextField(default='null')),
                ('changes', models.JSONField(default=list)),
                ('targets', models.JSONField(default=list)),
                ('duration_ms', models.PositiveIntegerField(default=0, verbose_name='duration in ms')),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='aitools.agent')),
                ('undone_by', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='undoes', to='aitools.call')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'call',
                'verbose_name_plural': 'calls',
                'permissions': [('export_call', 'Can export the log')],
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Conversation',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('title', models.CharField(blank=True, max_length=100)),
                ('pinned', models.BooleanField(default=False)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='aitools.agent')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Example',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('question', models.TextField(verbose_name='the user writes')),
                ('calls', models.JSONField(blank=True, default=list, verbose_name='the assistant calls')),
                ('answer', models.TextField(verbose_name='the assistant answers')),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='examples', to='aitools.agent')),
            ],
            options={
                'verbose_name': 'example conversation',
                'verbose_name_plural': 'example conversations',
                'ordering': ['pk'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='MemoryOptOut',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('user', 'User'), ('assistant', 'Assistant')], max_length=10)),
                ('text', models.TextField(blank=True)),
                ('context', models.TextField(blank=True)),
                ('requests', models.JSONField(default=list)),
                ('opaque', models.JSONField(default=dict)),
                ('conversation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='aitools.conversation')),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='aitools.call')),
            ],
            options={
                'ordering': ['pk'],
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='call',
            name='message',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='calls', to='aitools.message'),
        ),
        migrations.CreateModel(
            name='Note',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField(verbose_name='note')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='time')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'note',
                'verbose_name_plural': 'my notes',
                'ordering': ['-created_at', '-pk'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Passage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(max_length=200)),
                ('key', models.CharField(max_length=255)),
                ('language', models.CharField(blank=True, max_length=15)),
                ('text', models.TextField()),
                ('digest', models.CharField(max_length=64)),
                ('vector', models.BinaryField()),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('source', 'key', 'digest'), name='aitools_passage_once')],
            },
        ),
        migrations.CreateModel(
            name='PromptTest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('prompt', models.TextField(verbose_name='the user writes')),
                ('expected_calls', models.JSONField(blank=True, default=list, verbose_name='expected calls')),
                ('expected_outcome', models.CharField(blank=True, choices=[('change', 'proposes a change'), ('answer', 'answers and proposes no change')], max_length=10, verbose_name='expected outcome')),
                ('expected_text', models.CharField(blank=True, help_text='Must be in the proposed new text, or else in the answer. Case is ignored.', max_length=500, verbose_name='expected text')),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tests', to='aitools.agent', verbose_name='agent')),
            ],
            options={
                'verbose_name': 'test prompt',
                'verbose_name_plural': 'test prompts',
                'ordering': ['agent', 'pk'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Quota',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('daily_tokens', models.PositiveBigIntegerField(verbose_name='tokens a day')),
                ('group', models.OneToOneField(blank=True, help_text='Applies to each member. With no user and no group, it is for everyone else.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='auth.group', verbose_name='group')),
                ('user', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='user')),
            ],
            options={
                'verbose_name': 'quota',
                'verbose_name_plural': 'quotas',
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('user_name', models.CharField(max_length=254)),
                ('agent_name', models.CharField(blank=True, max_length=100)),
                ('status', models.CharField(choices=[('queued', 'queued'), ('running', 'running'), ('waiting', 'waiting for approval'), ('completed', 'completed'), ('failed', 'failed'), ('cancelled', 'stopped')], default='queued', max_length=10)),
                ('error', models.TextField(blank=True)),
                ('source', models.CharField(max_length=10)),
                ('site_id', models.IntegerField(null=True)),
                ('locale', models.CharField(max_length=15)),
                ('page', models.JSONField(default=dict)),
                ('tool_names', models.JSONField(null=True)),
                ('uses_model', models.BooleanField(default=True)),
                ('rehearsal', models.BooleanField(default=False)),
                ('shortened', models.BooleanField(default=False)),
                ('claim', models.UUIDField(default=uuid.uuid4)),
                ('heartbeat_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('recoveries', models.PositiveSmallIntegerField(default=0)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('steps', models.PositiveIntegerField(default=0)),
                ('input_tokens', models.PositiveBigIntegerField(default=0)),
                ('output_tokens', models.PositiveBigIntegerField(default=0)),
                ('duration_ms', models.PositiveIntegerField(default=0)),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='aitools.agent')),
                ('conversation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='runs', to='aitools.conversation')),
                ('user', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'usage',
                'verbose_name_plural': 'usage',
                'default_permissions': ('view',),
            },
        ),
        migrations.AddField(
            model_name='message',
            name='run',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='aitools.run'),
        ),
        migrations.CreateModel(
            name='EventBatch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('events', models.JSONField()),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='event_batches', to='aitools.run')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='call',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='calls', to='aitools.run'),
        ),
        migrations.CreateModel(
            name='SavedPrompt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=100)),
                ('text', models.TextField()),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['title'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='StaleMark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(max_length=200)),
                ('key', models.CharField(max_length=255)),
                ('token', models.UUIDField(db_index=True, default=uuid.uuid4)),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('source', 'key'), name='aitools_stale_once')],
            },
        ),
        migrations.CreateModel(
            name='Starter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=100, verbose_name='title')),
                ('text', models.TextField(verbose_name='text')),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='starters', to='aitools.agent')),
            ],
            options={
                'verbose_name': 'starter',
                'verbose_name_plural': 'starters',
                'ordering': ['pk'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ToolGroupGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.group')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='aitools.toolrecord')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ToolGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True, verbose_name='name')),
                ('description', models.TextField(blank=True, verbose_name='description')),
                ('tools', models.ManyToManyField(blank=True, related_name='groups', to='aitools.toolrecord', verbose_name='tools')),
            ],
            options={
                'verbose_name': 'tool group',
                'verbose_name_plural': 'tool groups',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Attachment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('always_ask', models.BooleanField(default=False, help_text='Wait for approval even if it only reads or is exempt.', verbose_name='always ask')),
                ('prompt', models.TextField(blank=True, help_text="Replaces the tool's prompt for this agent.", verbose_name='prompt')),
                ('rules', models.JSONField(blank=True, default=dict, verbose_name='argument rules')),
                ('as_context', models.BooleanField(default=False, help_text='Run it before each message and give the model its result.', verbose_name='fetch as context')),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='aitools.agent')),
                ('group', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='aitools.toolgroup', verbose_name='tool group')),
                ('tool', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='aitools.toolrecord', verbose_name='tool')),
            ],
            options={
                'verbose_name': 'attached tool',
                'verbose_name_plural': 'attached tools',
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='agent',
            name='tools',
            field=models.ManyToManyField(related_name='agents', through='aitools.Attachment', to='aitools.toolrecord', verbose_name='tools'),
        ),
        migrations.CreateModel(
            name='ToolUserGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='aitools.toolrecord')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('faults', models.JSONField(null=True)),
                ('answer', models.TextField(blank=True)),
                ('run', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='aitools.run')),
                ('test', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='aitools.prompttest')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['test_id'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('media_type', models.CharField(max_length=50)),
                ('data', models.BinaryField()),
                ('message', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='aitools.message')),
            ],
            options={
                'ordering': ['pk'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='AgentGroupGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='aitools.agent')),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.group')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'unique_together': {('group', 'permission', 'content_object')},
            },
        ),
        migrations.CreateModel(
            name='AgentUserGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('content_object', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='aitools.agent')),
                ('permission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='auth.permission')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'unique_together': {('user', 'permission', 'content_object')},
            },
        ),
        migrations.AddIndex(
            model_name='conversation',
            index=models.Index(fields=['user', '-updated_at'], name='aitools_con_user_id_3b1092_idx'),
        ),
        migrations.AddConstraint(
            model_name='quota',
            constraint=models.CheckConstraint(condition=models.Q(('user__isnull', True), ('group__isnull', True), _connector='OR'), name='aitools_quota_user_or_group', violation_error_message='Choose a user or a group, not both.'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['user', 'created_at'], name='aitools_run_user_id_a82fc6_idx'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['status'], name='aitools_run_status_fa2f6e_idx'),
        ),
        migrations.AddConstraint(
            model_name='eventbatch',
            constraint=models.UniqueConstraint(fields=('run', 'number'), name='aitools_batch_once'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['created_at'], name='aitools_cal_created_60f8f8_idx'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['user_name', 'created_at'], name='aitools_cal_user_na_fceb5b_idx'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['tool_name', 'created_at'], name='aitools_cal_tool_na_b6f4b5_idx'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['agent_name', 'created_at'], name='aitools_cal_agent_n_aa6bd8_idx'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['status', 'created_at'], name='aitools_cal_status_885f86_idx'),
        ),
        migrations.AddConstraint(
            model_name='call',
            constraint=models.UniqueConstraint(fields=('message', 'position'), name='aitools_call_once'),
        ),
        migrations.AlterUniqueTogether(
            name='toolgroupgrant',
            unique_together={('group', 'permission', 'content_object')},
        ),
        migrations.AddConstraint(
            model_name='attachment',
            constraint=models.UniqueConstraint(fields=('agent', 'tool'), name='aitools_attach_tool_once'),
        ),
        migrations.AddConstraint(
            model_name='attachment',
            constraint=models.UniqueConstraint(fields=('agent', 'group'), name='aitools_attach_group_once'),
        ),
        migrations.AddConstraint(
            model_name='attachment',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('group__isnull', False), ('tool__isnull', True)), models.Q(('group__isnull', True), ('tool__isnull', False)), _connector='OR'), name='aitools_attach_tool_or_group', violation_error_message='Choose either a tool or a tool group.'),
        ),
        migrations.AlterUniqueTogether(
            name='toolusergrant',
            unique_together={('user', 'permission', 'content_object')},
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('test', 'user'), name='aitools_trial_once'),
        ),
    ]
