{#- `mean`: the category's mean, shrunk towards the prior by m rows. Each parent's value is the prior of the next level.

    Every method has four macros. `_about` is a line for the opening comment. `_needs` declares what its formula reads
    (plan.sql). `_value` is the formula, and `_unseen` its value for a category that is not visible. `x` is the class's
    suffix and `v` the view (lookups.sql). -#}

{% macro mean_about() %}
  {{ return('The mean is (sum + smoothing x prior) / (n + smoothing). A category with no visible row gets the prior.') }}
{% endmacro %}


{% macro mean_needs(p, f, x) %}
  {% set needs = {'sums': ['n', 'sum' ~ x]} %}
  {% if f.prior is none %}
    {% do needs.update({'totals': [{'name': 'prior_mean' ~ x, 'sql': '{sum' ~ x ~ '} / NULLIF({n}, 0)'}]}) %}
  {% endif %}
  {{ return(dict(needs, **sqlte.auto_needs(p, x)) if f.smoothing == 'auto' else needs) }}
{% endmacro %}


{% macro mean_prior(p, f, x, v) %}
  {{ return(v.totals ~ 'prior_mean' ~ x if f.prior is none else sqlte.double(p.d, f.prior)) }}
{% endmacro %}


{#- `f.smoothing` is a number, auto, or the SQL of a number. An automatic m that is NULL is infinite. -#}
{% macro mean_value(p, f, x, v) %}
  {% set prior = sqlte.mean_prior(p, f, x, v) %}
  {% if not v.levels %}
    {{ return(prior) }}
  {% endif %}
  {% set m = v.terms ~ 'auto_smoothing' ~ x if f.smoothing == 'auto' else f.smoothing if f.smoothing is string else sqlte.number(p.d, f.smoothing) %}
  {% set may_be_zero = f.smoothing is string or f.smoothing == 0 %}
  {% set chain = namespace(value=prior) %}
  {% for level in v.levels %}
    {% set n, sum, weight = level ~ 'n', level ~ 'sum' ~ x, m %}
    {% if not loop.first and not v.seen %}
      {#- Under a visible parent this level may be empty, and must then give the parent's value. -#}
      {% set weight = 'CASE WHEN ' ~ n ~ ' > 0 THEN ' ~ m ~ ' ELSE 1 END' if may_be_zero else m %}
      {% set n = 'COALESCE(' ~ n ~ ', 0)' if v.gaps else n %}
      {% set sum = 'COALESCE(' ~ sum ~ ', 0)' if v.gaps else sum %}
    {% endif %}
    {% set towards = chain.value if loop.first else '(\n  ' ~ chain.value | indent(2) ~ '\n)' %}
    {% set chain.value = '(' ~ sum ~ ' + ' ~ weight ~ ' * ' ~ towards ~ ') / (' ~ n ~ ' + ' ~ weight ~ ')' %}
  {% endfor %}
  {% set conditions = [] if v.seen else [v.levels[0] ~ 'n > 0'] %}
  {% if f.smoothing == 'auto' %}
    {% do conditions.append(m ~ ' IS NOT NULL') %}
  {% endif %}
  {{ return(sqlte.either(conditions, chain.value, prior)) }}
{% endmacro %}


{% macro mean_unseen(p, f, x, v) %}
  {{ return(sqlte.mean_value(p, f, x, dict(v, levels=v.levels[:-1]))) }}
{% endmacro %}


{#- A method may have this macro too: what a mapping shows beside its values, as {ending, sql}. -#}
{% macro mean_notes(p, f, x, v) %}
  {{ return([{'ending': '_smoothing', 'sql': v.terms ~ 'auto_smoothing' ~ x}] if f.smoothing == 'auto' else []) }}
{% endmacro %}
