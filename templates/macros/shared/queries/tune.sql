{#- `tune`: the held-out loss of each candidate, from the cells. Cells that see equal sums get equal predictions, so
    they are pooled before the candidates multiply them. -#}

{% macro tune_query(p) %}
  {% set parts, selects = sqlte.tune_parts(p), [] %}
  {% do sqlte.check_scans(p, parts | map(attribute='step') | list) %}
  {#- Where a WITH holds few steps, each feature has its own. -#}
  {% set apart = p.d.max_steps and not p.staged %}
  {% for part in parts %}
    {% set alone = 'SELECT * FROM (\n' ~ sqlte.standalone(sqlte.steps_for(p, [part.step]), part.select) ~ '\n) AS l' if apart else none %}
    {% do selects.append(alone or part.select) %}
  {% endfor %}
  {{ return(sqlte.whole_statement(dict(p, steps=[]) if apart else p, selects | join('\nUNION ALL\n'))) }}
{% endmacro %}


{#- Adds the steps, and returns {feature, step, select} for each feature whose method predicts. -#}
{% macro tune_parts(p) %}
  {% set features = [] %}
  {% for f in p.features if sqlte.methods()[f.method].predicts %}
    {% do features.append(f) %}
  {% endfor %}
  {% do p.update({'features': features}) %}
  {% do sqlte.prepare(p, 'tune') %}
  {% do p.about.append('sqlte: the loss of each smoothing as a prediction of ' ~ p.names.target ~ ', ' ~ p.rule.about) %}
  {% for f in features %}
    {% do f.update({'candidates': sqlte.tune_candidates(f)}) %}
    {% do f.update({'variants': f.candidates.values() | list}) %}
  {% endfor %}
  {% do sqlte.link(p) %}
  {% set own = ['n'] + (['lift', 'squares'] if p.numeric else []) %}
  {% for x in p.suffixes %}
    {% do own.append('sum' ~ x) %}
  {% endfor %}
  {% for f in features %}
    {% do sqlte.require(f.lookups[-1], {'own': own}) %}
  {% endfor %}
  {% set parts = [] %}
  {% for f in features %}
    {% do sqlte.build_lookups(p, f) %}
    {% set stem = sqlte.stem(p, [f.name]) %}
    {% set seen = sqlte.seen_step(p, f, stem, sqlte.pooled_step(p, f, stem)) %}
    {% set losses = sqlte.losses_step(p, stem, sqlte.predictions_step(p, f, stem, seen)) %}
    {% do parts.append({'feature': f, 'step': losses, 'select': sqlte.loss_select(p, losses)}) %}
  {% endfor %}
  {{ return(parts) }}
{% endmacro %}


{#- The feature as each candidate method would have it. The mean's m comes from the grid. -#}
{% macro tune_candidates(f) %}
  {% set candidates = {'mean': dict(f, method='mean', smoothing='k.m')} %}
  {% if f.levels | length == 1 and not f.window and not f.half_life %}
    {% do candidates.update({'auto': dict(f, method='mean', smoothing='auto')}) %}
  {% endif %}
  {% if not f.half_life %}
    {% set a = f.smoothing if f.method == 'woe' else sqlte.methods().woe.smoothing %}
    {% do candidates.update({'woe': dict(f, method='woe', smoothing=a)}) %}
  {% endif %}
  {{ return(candidates) }}
{% endmacro %}


{% macro pooled_step(p, f, stem) %}
  {% set own, prefixes = f.lookups[-1], sqlte.level_prefixes(f) %}
  {% set grouped = [{'name': p.rule.slots[0], 'sql': own.alias ~ '.' ~ p.rule.slots[0]}] %}
  {% for lookup in f.lookups %}
    {% set prefix = prefixes[loop.index0][2:] %}
    {% for name in lookup.sums if name == 'n' or name.startswith('sum') %}
      {% do grouped.append({'name': prefix ~ name, 'sql': lookup.alias ~ '.visible_' ~ name}) %}
    {% endfor %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(grouped) }}
    {%- if 'woe' in f.candidates %},
    MAX({{ own.alias }}.across_categories) AS across_categories
    {%- endif %}
    {%- for x in p.suffixes if 'auto' in f.candidates %},
    MAX({{ own.alias }}.auto_smoothing{{ x }}) AS auto_smoothing{{ x }}
    {%- endfor %}
    {%- for name in own.own %},
    SUM({{ own.alias }}.own_{{ name }}) AS pooled_{{ name }}
    {%- endfor %}
  FROM {{ sqlte.joined_cells(p, f) }}
  WHERE {{ own.alias }}.own_n > 0
  GROUP BY {{ grouped | map(attribute='sql') | join(',\n    ') }}
  {%- endset %}
  {% set comment = 'the training rows, pooled by the sums that they see' %}
  {{ return(sqlte.step(p, stem ~ '_pooled', comment, sql, f.lookups | map(attribute='step') | list)) }}
{% endmacro %}


{#- One row for each pool and class, so that the steps after it are the same for any number of classes. -#}
{% macro seen_step(p, f, stem, pooled) %}
  {% set shared, of_class = ['c.pooled_n'] + (['c.pooled_lift', 'c.pooled_squares'] if p.numeric else []), ['c.pooled_sum'] %}
  {% for prefix in sqlte.level_prefixes(f) %}
    {% do shared.append(prefix ~ 'n') %}
    {% do of_class.append(prefix ~ 'sum') %}
  {% endfor %}
  {% do of_class.extend((['o.prior_mean'] if f.prior is none else []) + (['c.auto_smoothing'] if 'auto' in f.candidates else [])) %}
  {% if 'woe' in f.candidates %}
    {% do shared.extend(['c.across_categories', 'o.total_n'] + ([] if p.labels else ['o.total_invalid'])) %}
    {% do of_class.append('o.total_sum') %}
  {% endif %}
  {% set outputs = [] %}
  {% for output in f.outputs %}
    {% do outputs.append([loop.index | string, p.d.text.format(sqlte.string_literal(p.d, output))]) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ 'k.feature' if p.classes else outputs[0][1] }} AS feature
    {%- for column in shared + ([] if p.classes else of_class) %},
    {{ column }} AS {{ column[2:] }}
    {%- endfor %}
    {%- for column in of_class if p.classes %},
    CASE k.class_number
      {%- for x in p.suffixes %}
      WHEN {{ loop.index }} THEN {{ column }}{{ x }}
      {%- endfor %}
    END AS {{ column[2:] }}
    {%- endfor %}
  FROM {{ p.d.joined.format(pooled) }} AS c
  JOIN {{ p.d.joined.format(f.overall.step) }} AS o ON {{ sqlte.same_cell(p, 'o', 'c', [], p.rule.slots) }}
  {%- if p.classes %}
  CROSS JOIN ({{ sqlte.literal_rows(p.d, ['class_number', 'feature'], outputs) }}) AS k
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.step(p, stem ~ '_seen', 'each pool with all that it sees', sql, [pooled, f.overall.step])) }}
{% endmacro %}


{% macro candidates_step(p) %}
  {% set rows = [] %}
  {% for m in p.grid %}
    {% do rows.append(["'mean'", sqlte.double(p.d, m)]) %}
  {% endfor %}
  {% for name in ['prior', 'auto', 'woe'] %}
    {% do rows.append(["'" ~ name ~ "'", sqlte.double(p.d, none)]) %}
  {% endfor %}
  {{ return(sqlte.step(p, p.prefix ~ '_candidates', 'what is compared', sqlte.literal_rows(p.d, ['candidate', 'm'], rows), [])) }}
{% endmacro %}


{% macro predictions_step(p, f, stem, seen) %}
  {% set v = {'levels': sqlte.level_prefixes(f), 'totals': 'c.', 'terms': 'c.', 'seen': false, 'gaps': false} %}
  {% set prior, candidates = sqlte.mean_prior(p, f, '', v), sqlte.candidates_step(p) %}
  {% set centre = f.overall.origin.stem ~ '_centre' %}
  {% set sql -%}
  SELECT
    c.feature AS feature,
    k.candidate AS candidate,
    k.m AS m,
    CASE WHEN c.visible_n < 5 THEN 1 ELSE 0 END AS rare,
    c.pooled_n AS pooled_n,
    c.pooled_sum AS pooled_sum,
    {%- if p.numeric %}
    c.pooled_lift AS pooled_lift,
    c.pooled_squares AS pooled_squares,
    z.centre AS centre,
    z.not_binary AS not_binary,
    {%- endif %}
    CASE k.candidate
      {%- for name, candidate in f.candidates.items() %}
      {%- set value = sqlte[candidate.method ~ '_value'](p, candidate, '', v) | indent(6) %}
      WHEN '{{ name }}' THEN {{ prior ~ ' / NULLIF(' ~ prior ~ ' + (1 - ' ~ prior ~ ')\n      * EXP(-' ~ value ~ '), 0)' if name == 'woe' else value }}
      {%- endfor %}
      ELSE {{ prior }}
    END AS prediction
  FROM {{ seen }} AS c
  CROSS JOIN {{ candidates }} AS k
  {%- if p.numeric %}
  CROSS JOIN {{ centre }} AS z
  {%- endif %}
  WHERE {{ prior }} IS NOT NULL
    AND k.candidate IN ('prior', '{{ f.candidates.keys() | join("', '") }}')
    {%- if p.numeric %}
    AND (k.candidate <> 'woe' OR z.not_binary = 0)
    {%- endif %}
    {%- if f.half_life %}
    AND (k.candidate <> 'mean' OR k.m > 0)
    {%- endif %}
  {%- endset %}
  {% set reads = [seen, candidates] + ([centre] if p.numeric else []) %}
  {{ return(sqlte.step(p, stem ~ '_predictions', 'what each candidate predicts for each pool', sql, reads)) }}
{% endmacro %}


{% macro losses_step(p, stem, predictions) %}
  {% set clipped = '\n          CASE WHEN c.prediction < 1e-4 THEN 1e-4 WHEN c.prediction > 9.999e-1 THEN 9.999e-1 ELSE c.prediction END' %}
  {% set log_loss -%}
    -c.pooled_sum * {{ p.d.ln }}({{ clipped }})
        - (c.pooled_n - c.pooled_sum) * {{ p.d.ln }}(1 -{{ clipped }})
  {%- endset %}
  {% set sql -%}
  SELECT
    c.feature AS feature,
    c.candidate AS candidate,
    c.m AS m,
    c.rare AS rare,
    SUM(c.pooled_n) AS scored,
    {%- if p.numeric %}
    MAX(c.not_binary) AS squared,
    SUM(CASE
      WHEN c.not_binary = 0
      THEN {{ log_loss }}
      ELSE c.pooled_squares + (c.prediction - c.centre) * (c.pooled_n * (c.prediction - c.centre) - 2 * c.pooled_lift)
    END) AS summed
    {%- else %}
    SUM({{ log_loss }}) AS summed
    {%- endif %}
  FROM {{ predictions }} AS c
  GROUP BY c.feature, c.candidate, c.m, c.rare
  {%- endset %}
  {% set comment = 'the log loss of a target of 0s and 1s, or else the squared error, for rare rows and for the rest' %}
  {{ return(sqlte.step(p, stem ~ '_losses', comment, sql, [predictions])) }}
{% endmacro %}


{% macro loss_select(p, losses) -%}
SELECT
  c.feature AS feature,
  c.candidate AS method,
  c.m AS smoothing,
  {{ "CASE WHEN MAX(c.squared) = 0 THEN 'log_loss' ELSE 'squared_error' END" if p.numeric else "'log_loss'" }} AS metric,
  SUM(c.summed) / SUM(c.scored) AS loss,
  SUM(c.rare * c.summed) / NULLIF(SUM(c.rare * c.scored), 0) AS rare_loss,
  SUM(c.scored) AS n,
  SUM(c.rare * c.scored) AS rare_n
FROM {{ losses }} AS c
GROUP BY c.feature, c.candidate, c.m
{%- endmacro %}
