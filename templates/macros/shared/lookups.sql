{#- A lookup holds the visible sums of some columns' categories, under one window or half-life. A row finds its own by
    joining on the categories and its slot. A lookup with no columns holds the totals of all visible rows. Features
    share the lookups that they have in common.

    stem, alias         what its steps' names start with, and its name in the final join
    origin              the rows or stored sums that it adds up (rows.sql)
    columns, keys       its categories, and their names in the steps
    window, half_life   durations, or none
    cells               {stem, sums}, shared with the lookups that differ only in those two
    own                 the sums of the asking rows themselves to keep beside the visible ones, as own_<sum>
    step                its last step, once it is built
    and the fields that methods declare (plan.sql). -#}

{#- Give each feature its `lookups`, one for each level, and its `overall` lookup. A feature's `variants`, if it has
    any, are the methods to serve in place of its own. -#}
{% macro link(p) %}
  {% do p.update({'lookups': {}, 'cells': {}, 'counts': {'v': 0, 'overall': 0}}) %}
  {% set origins = sqlte.origins(p) %}
  {% for f in p.features %}
    {% set origin = origins[f.group] %}
    {#- The prior has the feature's window, but does not decay. -#}
    {% do f.update({'lookups': [], 'overall': sqlte.lookup(p, origin, [], f.window, none)}) %}
    {% for level in f.levels %}
      {% do f.lookups.append(sqlte.lookup(p, origin, level, f.window, f.half_life)) %}
    {% endfor %}
    {% for variant in f.get('variants', [f]) %}
      {% set needs = sqlte.needs(p, variant, f.suffixes) %}
      {% do sqlte.require(f.overall, {'sums': needs.total_sums, 'totals': needs.totals, 'exact': needs.exact}) %}
      {% do sqlte.require(f.lookups[-1], dict(needs, totals=[])) %}
      {% for parent in f.lookups[:-1] %}
        {% do sqlte.require(parent, {'sums': needs.sums}) %}
      {% endfor %}
    {% endfor %}
  {% endfor %}
  {{ return('') }}
{% endmacro %}


{% macro lookup(p, origin, columns, window, half_life) %}
  {% set keys = columns | map(attribute='alias') | list %}
  {% set place = ([origin.stem] + keys) | join(' ') %}
  {% set horizon = window or half_life %}
  {% set identity = place ~ (' halving ' if half_life else ' within ') ~ horizon.amount if horizon else place %}
  {% if identity in p.lookups %}
    {{ return(p.lookups[identity]) }}
  {% endif %}
  {% set words = columns | map(attribute='name') | list %}
  {% if place not in p.cells %}
    {% do p.cells.update({place: {'stem': sqlte.stem(p, words) if columns else origin.stem, 'sums': ['n'], 'own': []}}) %}
  {% endif %}
  {% set kind = 'v' if columns else 'overall' %}
  {% do p.counts.update({kind: p.counts[kind] + 1}) %}
  {% set lookup = {
    'stem': sqlte.stem(p, (words or ['all']) + [('hl' if half_life else '') ~ horizon.text]) if horizon else p.cells[place].stem,
    'alias': kind if p.counts[kind] == 1 and not columns else kind ~ p.counts[kind],
    'origin': origin,
    'columns': columns,
    'keys': keys,
    'window': window,
    'half_life': half_life,
    'cells': p.cells[place],
    'own': [],
    'step': none,
    'sums': ['n'], 'totals': [], 'terms': [], 'estimates': [], 'exact': false,
  } %}
  {% do p.lookups.update({identity: lookup}) %}
  {{ return(lookup) }}
{% endmacro %}


{% macro require(lookup, needs) %}
  {% do sqlte.merge_needs(lookup, needs) %}
  {% do lookup.update({'own': (lookup.own + needs.get('own', [])) | unique | list}) %}
  {% for field in ['sums', 'own'] %}
    {% do lookup.cells.update({field: (lookup.cells[field] + lookup[field]) | unique | list}) %}
  {% endfor %}
  {% if 'squares' in lookup.sums + lookup.own %}
    {% do lookup.origin.update({'centred': true}) %}
  {% endif %}
  {{ return('') }}
{% endmacro %}


{#- Add the steps of the feature's lookups. The holdout gives the visible sums and the terms. -#}
{% macro build_lookups(p, f) %}
  {% for lookup in [f.overall] + f.lookups if lookup.step is none %}
    {% set visible = sqlte[p.sees ~ '_visible'](p, lookup) %}
    {% set step = sqlte.estimate_steps(p, lookup, visible) if lookup.columns else sqlte.priors_step(p, lookup, visible) %}
    {% do p.named[step].update({'joined_by': lookup['keys'] + p.rule.slots}) %}
    {% do lookup.update({'step': step}) %}
  {% endfor %}
  {{ return('') }}
{% endmacro %}


{#- The lookup's totals, as formulas over its visible sums, `c`. -#}
{% macro totals_of(lookup) %}
  {% set sums = sqlte.prefixed('c.visible_', lookup.sums) %}
  {% for name in lookup.sums %}
    {% do sums.update({'all_' ~ name: 'c.all_' ~ name}) %}
  {% endfor %}
  {{ return(sqlte.filled(lookup.totals, sums)) }}
{% endmacro %}


{% macro priors_step(p, lookup, visible) %}
  {% set columns = sqlte.carried('c', p.rule.slots) + sqlte.totals_of(lookup) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns or [{'name': 'total_n', 'sql': 'c.visible_n'}]) }}
  FROM {{ visible }} AS c
  {%- endset %}
  {{ return(sqlte.step(p, lookup.stem ~ '_priors', 'what all categories share: the figures of all visible rows', sql, [visible])) }}
{% endmacro %}


{% macro estimate_steps(p, lookup, first) %}
  {% set last = namespace(step=first) %}
  {% for estimate in lookup.estimates %}
    {% set sql -%}
  SELECT
    *,
    {{ sqlte.columns(sqlte.filled(estimate.columns, {})) }}
  FROM {{ last.step }} AS c
    {%- endset %}
    {% set last.step = sqlte.step(p, lookup.stem ~ '_' ~ estimate.name, estimate.comment, sql, [last.step]) %}
  {% endfor %}
  {{ return(last.step) }}
{% endmacro %}


{#- Where a formula finds its columns: the prefixes of each level's sums, of the totals, and of the terms and
    estimates. `seen` promises that the category is visible, and `gaps` warns that a level may have found no row. -#}
{% macro view(p, f) %}
  {% set levels = [] %}
  {% for lookup in f.lookups %}
    {% do levels.append(lookup.alias ~ '.visible_') %}
  {% endfor %}
  {{ return({
    'levels': levels,
    'totals': f.overall.alias ~ '.',
    'terms': f.lookups[-1].alias ~ '.',
    'seen': false,
    'gaps': p.rule.gaps,
  }) }}
{% endmacro %}


{#- The feature's output columns, from its joined lookups. -#}
{% macro outputs(p, f) %}
  {% set v, outputs = sqlte.view(p, f), [] %}
  {% for x in f.suffixes %}
    {% set value = sqlte[f.method ~ '_value'](p, f, x, v) %}
    {% do outputs.append({'name': sqlte.identifier(p.d, f.outputs[loop.index0]), 'sql': value | indent(2)}) %}
  {% endfor %}
  {{ return(outputs) }}
{% endmacro %}
