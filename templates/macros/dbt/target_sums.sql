{#- The sums of all features, or of one, for each value of the column `batch`. An incremental run gives every batch that
    `since` does not freeze, to take the place of the stored one. docs/stores.md has the rest. -#}
{% macro target_sums(relation, batch=none, feature=none, since=none, replace=none) %}
  {% set all = sqlte.sums_plan('update', relation, kwargs) %}
  {% set d, column = all.d, sqlte.read_column(dict(sqlte.constants(), d=all.d), batch, 'batch') %}
  {% set p = dict(sqlte.one_group(all, feature), batch_column='COALESCE(' ~ d.short_text.format(column.sql) ~ ", '')") %}
  {% set since, replaced = sqlte.read_since(d, since), sqlte.read_batches(d, replace) %}
  {% set table, partitioned = sqlte.model_table(p), sqlte.is_partitioned() %}
  {% set incremental = is_incremental() %}
  {% if incremental and since %}
    {% set read = [sqlte.is_read(p, column, since), sqlte.is_among(p.batch_column, replaced)] | select | join(' OR ') %}
    {% do p.update({'source': '(SELECT * FROM ' ~ p.source ~ ' AS t WHERE ' ~ read ~ ')'}) %}
  {% endif %}
  {% set p = sqlte.table_plan(p, table) %}
  {% do p.about.append('sqlte: the sums behind ' ~ table.groups | map(attribute='name') | join(', ') ~ ', for each batch and category') %}
  {% set rows = sqlte.contents_step(p, table, sqlte.notes_step(p, table, replaced if incremental else [])) %}
  {% set checks = sqlte.incremental_checks(p, table, since, replaced) if incremental else [] %}
  {% if partitioned %}
    {% set rows = sqlte.partitioned_step(p, table, rows, incremental) %}
  {% endif %}
  {% set select = 'SELECT *\nFROM ' ~ rows ~ ' AS c' ~ sqlte.guarded(p, sqlte.check_guards(p, checks), 'c.sqlte_batch') %}
  {{ return(sqlte.whole_statement(p, select)) }}
{% endmacro %}


{#- The plan for the features that share their sums with the one named, by its name or its columns. None is all. -#}
{% macro one_group(p, wanted) %}
  {% if wanted is none %}
    {{ return(p) }}
  {% endif %}
  {% set named = p.features | selectattr('name', 'eq', wanted) | list or p.features | selectattr('own', 'eq', sqlte.as_list(wanted)) | list %}
  {% set groups = named | map(attribute='group') | unique | list %}
  {% do sqlte.expect(groups | length == 1, 'feature', wanted, 'one of ' ~ p.features | map(attribute='name') | join(', ')) %}
  {{ return(dict(p, features=p.features | selectattr('group', 'eq', groups[0]) | list, columns=named[0].key)) }}
{% endmacro %}


{#- The model as a table of sums. Groups on the same categories share their rows, and what is stored stays filled. -#}
{% macro model_table(p) %}
  {% set groups, distinct = sqlte.store_groups(p), [] %}
  {% set table = dict(sqlte.combined_table(p, groups, this), combined=groups | length > 1) %}
  {% for group in groups %}
    {% do distinct.append(dict(group, label=sqlte.group_label(group))) %}
  {% endfor %}
  {% do table.update({'groups': distinct | unique(attribute='label') | list}) %}
  {% do sqlte.check_beside(p, ['sqlte_batch', 'sqlte_feature', 'sqlte_partition'] + sqlte.table_amounts(p, table)) %}
  {% for column in p.columns if p.columns | map(attribute='name') | map('lower') | select('eq', column.name | lower) | list | length > 1 %}
    {% do sqlte.refuse('features: two of them give the column "' ~ column.name ~ '" different categories; keep one in a model of its own, with feature=') %}
  {% endfor %}
  {% if not is_incremental() %}
    {{ return(table) }}
  {% endif %}
  {% set stored = sqlte.columns_in(this) %}
  {% for name, column in [('squares', 'sqlte_within'), ('invalid', 'sqlte_invalid')] if column in stored and name not in table.sums %}
    {% do table.sums.append(name) %}
  {% endfor %}
  {% set wanted = p.columns | map(attribute='name') | map('lower') | list + sqlte.table_amounts(p, table) %}
  {% for name in wanted + (['sqlte_feature'] if table.combined else []) if name not in stored %}
    {% set place = 'step' if name == 'sqlte_step' else 'features' %}
    {% do sqlte.refuse(place ~ ': the stored sums have no column "' ~ name ~ '"; run with --full-refresh') %}
  {% endfor %}
  {% if 'sqlte_feature' in stored and not table.combined %}
    {% do sqlte.refuse('features: the stored sums are those of several; run with --full-refresh') %}
  {% endif %}
  {{ return(dict(table, stored=stored)) }}
{% endmacro %}
