{#- What must be true of the data, as one row of findings. A run refuses the data on them; dbt's test fails.
    Infinity is found by its negation, because several engines rank NaN above every number. -#}

{#- With `p.fold_sample`, the folds of a hashed key are counted among that many training rows, and not among all.
    Each of `p.probes`, {condition, value}, finds a value where its condition holds. -#}
{% macro findings_query(p) %}
  {% do sqlte.prepare(p, 'check') %}
  {% set d, training, target = p.d, sqlte.is_training(p, p), p.d.double.format(p.target) %}
  {% set counted = {'training_rows': training} %}
  {% if p.time %}
    {% set windows = p.features | map(attribute='window') | list %}
    {% set widest = none if none in windows or p.step else (windows | sort(attribute='amount'))[-1] %}
    {% set as_of = sqlte.as_of_sql(p) if p.as_of and not p.step else none %}
    {% do counted.update({'known_rows': training ~ '\n    AND ' ~ sqlte.is_known(p, sqlte.known(p, sqlte.instants(p)), as_of, widest)}) %}
  {% endif %}
  {% for label in p.labels %}
    {% do counted.update({'label_rows_' ~ loop.index: training ~ '\n    AND ' ~ sqlte.label(dict(p, labels=[label]), p) ~ ' = 1'}) %}
  {% endfor %}
  {% set select -%}
SELECT
  {{ d.count }}(*) AS input_rows
  {%- for name, condition in counted.items() %},
  {{ d.count }}(CASE WHEN {{ condition }} THEN 1 END) AS {{ name }}
  {%- endfor %}
  {%- for name in ['weight', 'trials'] if p[name] %}{% set amount = d.double.format(p[name]) %},
  MIN(CASE WHEN {{ amount }} < 0 OR -{{ amount }} < -{{ d.largest }} THEN {{ amount }} END) AS bad_{{ name }}
  {%- endfor %}
  {%- if p.trials %},
  MIN(CASE
    WHEN {{ sqlte.is_finite(d, p.target) }}{{ ' AND ' ~ p.train_where if p.train_where else '' }}
      AND ({{ target }} < 0 OR {{ target }} > {{ d.double.format(p.trials) }})
    THEN {{ target }}
  END) AS bad_successes
  {%- elif sqlte.wants_binary(p) or p.get('ask_binary') %},
  MIN(CASE WHEN {{ training }} AND {{ target }} <> 0 AND {{ target }} <> 1 THEN {{ target }} END) AS not_binary
  {%- endif %}
  {%- for probe in p.get('probes', []) %},
  MIN(CASE WHEN {{ probe.condition }} THEN {{ probe.value }} END) AS probe_{{ loop.index0 }}
  {%- endfor %}
  {%- if p.key and p.get('fold_sample') %}
  {%- set sample = sqlte.fold_number(p, p) ~ ' AS sqlte_fold FROM ' ~ p.source ~ ' AS t WHERE ' ~ training %},
  (SELECT {{ d.count }}(DISTINCT u.sqlte_fold) FROM ({{ sqlte.fill(d.first_rows, [sample, p.fold_sample]) }}) AS u) AS folds
  {%- elif p.fold or p.key %},
  {{ d.count }}(DISTINCT CASE WHEN {{ training }} THEN {{ sqlte.fold_number(p, p) }} END) AS folds
  {%- endif %}
FROM {{ p.source }} AS t
  {%- endset %}
  {{ return(select) }}
{% endmacro %}


{% macro wants_binary(p) %}
  {% for f in p.features if sqlte.methods()[f.method].binary %}
    {{ return(not p.labels) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{% macro categories_query(p) %}
  {{ return(sqlte.whole_statement(p, sqlte.categories_select(p))) }}
{% endmacro %}


{#- For each feature, how many categories have a training row, and the training rows' total weight. -#}
{% macro categories_select(p) %}
  {% do sqlte.prepare(p, 'check') %}
  {% set rows, selects = sqlte.rows_step(p), [] %}
  {% for f in p.features %}
    {% set select -%}
SELECT {{ loop.index0 }} AS feature, {{ p.d.count }}(*) AS categories, SUM(c.n) AS total_n
FROM (
  SELECT {{ sqlte.total(p, 'n') }} AS n
  FROM {{ rows }} AS r
  WHERE {{ sqlte.trains(p) }}
  GROUP BY {{ sqlte.qualified('r', f.levels[-1] | map(attribute='alias') | list) }}
) AS c
    {%- endset %}
    {% do selects.append(select) %}
  {% endfor %}
  {{ return(selects | join('\nUNION ALL\n')) }}
{% endmacro %}


{#- `p.selected` from the result of the query `p.wanted`, for comparison with the reference. -#}
{% macro parity_query(p) %}
  {% set result = sqlte.step(p, 'sqlte_result', 'the rows with their encodings', sqlte[p.wanted ~ '_select'](p), []) %}
  {{ return(sqlte.whole_statement(p, 'SELECT ' ~ p.selected ~ '\nFROM ' ~ result ~ ' AS t')) }}
{% endmacro %}
