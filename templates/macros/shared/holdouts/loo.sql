{#- `loo`: a training row sees every other. Rows with equal labels and weights see equal sums, so they share a slot. -#}

{% macro loo_holdout(p) %}
  {{ return({
    'slots': ['sqlte_own_y'] + (['sqlte_own_weight'] if p.weight else []) + (['sqlte_own_trials'] if p.trials else []),
    'gaps': false,
    'about': 'each from all training rows but the row itself',
    'notes': ['Rows with the same sqlte_own_ columns leave out the same amounts. Those that do not train get a label that no other has.'],
  }) }}
{% endmacro %}


{#- No label is as low as the slot of the rows that do not train. -#}
{% macro loo_slots(p, row) %}
  {% set label -%}
    CASE
      WHEN {{ sqlte.is_training(p, row) }}
      THEN {{ sqlte.label(p, row) }}
      ELSE {{ p.d.double.format(p.d.largest) }} * -1.5
    END
  {%- endset %}
  {% set slots = [{'name': 'sqlte_own_y', 'sql': label}] %}
  {% for name in ['weight', 'trials'] if row[name] %}
    {% set amount = 'CASE WHEN ' ~ sqlte.is_finite(p.d, row[name]) ~ '\n      THEN ' ~ p.d.double.format(row[name]) ~ ' ELSE 0 END' %}
    {% do slots.append({'name': 'sqlte_own_' ~ name, 'sql': amount}) %}
  {% endfor %}
  {{ return(slots) }}
{% endmacro %}


{% macro loo_visible(p, lookup) %}
  {% set members = 'members' if p.weight or p.trials else 'n' %}
  {{ return(sqlte.all_but_hidden(p, lookup, {'slot': 'kind of row', 'others': 'all rows but one of this kind', 'members': members})) }}
{% endmacro %}
