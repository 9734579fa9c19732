{#- `kfold`: a training row sees the other folds.

    Rows that may see the same training rows share a slot, and a cell is one category in one slot. Every holdout has
    three macros. `_slots` gives a row's slot, as columns. `_visible` turns a lookup's sums into the visible ones, adds
    up its terms, and returns the step that holds both for each cell. `_holdout` declares:

    slots               the names of those columns
    gaps                whether a row may find no cell
    scale               where training rows see only a share of the others: its inverse, as a total (plan.sql)
    about, about_rows   for comments -#}

{% macro kfold_holdout(p) %}
  {#- Where the label chooses who trains, the training weight would give it away. -#}
  {% set size = 'labelled' if p.label_chooses else 'n' %}
  {% set folds = 'the folds in ' ~ p.names.fold if p.fold else p.folds ~ ' folds hashed from ' ~ p.names.get('key', 'the row number') %}
  {{ return({
    'slots': ['sqlte_fold'],
    'gaps': false,
    'scale': '{all_' ~ size ~ '} / NULLIF({' ~ size ~ '}, 0)',
    'about': 'each from the folds that the row is not in, of ' ~ folds,
    'about_rows': 'fold -1 is for rows that see every fold',
  }) }}
{% endmacro %}


{#- Where the label chooses who trains, every row with a label is held out, or its label would choose what it sees. -#}
{% macro kfold_slots(p, row) %}
  {% set fold -%}
    CASE
      WHEN {{ sqlte.has_label(p, row) if p.label_chooses else sqlte.is_training(p, row) }}
      THEN {{ sqlte.fold_number(p, row) }}
      ELSE -1
    END
  {%- endset %}
  {{ return([{'name': 'sqlte_fold', 'sql': fold}]) }}
{% endmacro %}


{% macro kfold_visible(p, lookup) %}
  {{ return(sqlte.all_but_hidden(p, lookup, {'slot': 'fold', 'others': 'the other folds', 'members': none})) }}
{% endmacro %}
