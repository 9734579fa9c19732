{#- `mapping`: one row for each category of the plan's one feature, from all training rows or from stored sums. -#}

{% macro mapping_query(p) %}
  {{ return(sqlte.whole_statement(p, sqlte.mapping_select(p))) }}
{% endmacro %}


{#- Adds the steps, and returns the final SELECT. -#}
{% macro mapping_select(p) %}
  {% do sqlte.prepare(p, 'mapping') %}
  {% do sqlte.describe(p, 'the value of each category, ' ~ p.rule.about ~ '. It is for new rows only') %}
  {% do sqlte.link(p) %}
  {% set f = p.features[0] %}
  {% set own = f.lookups[-1] %}
  {% set last = sqlte.estimate_steps(p, own, sqlte.whole_terms_step(p, own, sqlte.mapping_step(p, f))) %}
  {% set v = {'levels': sqlte.level_prefixes(f), 'totals': 'c.', 'terms': 'c.', 'seen': not f.half_life, 'gaps': false} %}
  {% set columns = [] %}
  {% for column in own.columns %}
    {% do columns.append({'name': sqlte.identifier(p.d, column.name), 'sql': 'c.' ~ column.alias}) %}
  {% endfor %}
  {% do columns.append({'name': sqlte.identifier(p.d, 'n'), 'sql': 'c.visible_n'}) %}
  {% for x in f.suffixes %}
    {% set output = f.outputs[loop.index0] %}
    {% set values = [
      {'ending': '', 'sql': sqlte[f.method ~ '_value'](p, f, x, v)},
      {'ending': '_prior', 'sql': sqlte[f.method ~ '_unseen'](p, f, x, v)},
    ] %}
    {% set notes = sqlte[f.method ~ '_notes'](p, f, x, v) if sqlte[f.method ~ '_notes'] is defined else [] %}
    {% for value in values + notes %}
      {% do columns.append({'name': sqlte.identifier(p.d, output ~ value.ending), 'sql': value.sql | indent(2)}) %}
    {% endfor %}
  {% endfor %}
  {% set cutoff = sqlte.as_of_step(p, own.origin) if p.as_of or p.step else none %}
  {% if cutoff %}
    {% set as_of = p.d.from_microseconds.format('a.sqlte_as_of') if p.temporal else 'a.sqlte_as_of' %}
    {% do columns.append({'name': sqlte.identifier(p.d, 'as_of'), 'sql': as_of}) %}
  {% endif %}
  {% set select -%}
SELECT
  {{ sqlte.columns(columns, '  ') }}
FROM {{ last }} AS c
  {%- if cutoff %}
CROSS JOIN {{ cutoff }} AS a
  {%- endif %}
  {{- sqlte.guarded(p, p.guards, 'c.visible_n') }}
  {%- endset %}
  {{ return(select) }}
{% endmacro %}


{#- The prefixes of each level's sums, where one step, `c`, holds them all. -#}
{% macro level_prefixes(f) %}
  {% set prefixes = [] %}
  {% for _ in f.levels %}
    {% do prefixes.append('c.visible_' if loop.last else 'c.parent' ~ loop.index ~ '_') %}
  {% endfor %}
  {{ return(prefixes) }}
{% endmacro %}


{#- The categories' exact keys; for a GROUP BY also the columns themselves, so that they can be selected. -#}
{% macro exact_keys(p, columns, selectable) %}
  {% set keys = [] %}
  {% for column in columns %}
    {% do keys.append(column.key.format('r.' ~ column.alias)) %}
    {% if selectable %}
      {% do keys.append('r.' ~ column.alias) %}
    {% endif %}
  {% endfor %}
  {{ return(keys | unique | join(',\n    ')) }}
{% endmacro %}


{#- One GROUP BY. Whatever concerns more than one category is a window over its groups. -#}
{% macro mapping_step(p, f) %}
  {% set own = f.lookups[-1] %}
  {% set known, prefixes, columns = sqlte.known_rows(p, own), sqlte.level_prefixes(f), sqlte.carried('r', own['keys']) %}
  {% for name in own.sums %}
    {% set total = sqlte.total(p, name, known.factor) %}
    {% do columns.append({'name': 'visible_' ~ name, 'sql': total}) %}
    {% for parent in f.lookups[:-1] %}
      {% set window = 'SUM(' ~ total ~ ')\n      OVER (PARTITION BY ' ~ sqlte.exact_keys(p, parent.columns, false) ~ ')' %}
      {% do columns.append({'name': prefixes[loop.index0][2:] ~ name, 'sql': window}) %}
    {% endfor %}
  {% endfor %}
  {% set overall = {} %}
  {% for name in f.overall.sums %}
    {% set total = sqlte.total(p, name) %}
    {% do overall.update({name: 'SUM(' ~ total ~ ')' ~ ('\n  ' if total | length > 45 else ' ') ~ 'OVER ()'}) %}
  {% endfor %}
  {#- Every group trains, so n is never 0; and DuckDB 1.4 takes no window inside NULLIF. -#}
  {% set totals = [] %}
  {% for total in f.overall.totals %}
    {% do totals.append(dict(total, sql=total.sql.replace('NULLIF({n}, 0)', '{n}'))) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns + sqlte.filled(totals, overall)) }}
  FROM {{ known.step }} AS r
  WHERE {{ known.where }}
  GROUP BY {{ sqlte.exact_keys(p, own.columns, true) }}
  {%- endset %}
  {% set comment = 'the sums of each category, with those of all rows as a window over them' %}
  {{ return(sqlte.step(p, own.stem ~ '_visible', comment, sql, [known.step])) }}
{% endmacro %}
