{#- `kfold`: a training row sees the other folds.

    Rows that may see the same training rows share a slot, and a cell is one category in one slot. Every holdout has
    three macros. `_slots` gives a row's slot, as columns. `_visible` turns a lookup's sums into the visible ones, adds
    up its terms, and returns the step that holds both for each cell. `_holdout` declares:

    slots               the names of those columns
    gaps                whether a row may find no cell
    scale               where training rows see only a share of the others: its inverse, as a total (plan.sql)
    about, notes        for the opening comment -#}

{% macro kfold_holdout(p) %}
  {#- Where the label chooses who trains, the training weight would give it away. -#}
  {% set size = 'labelled' if p.label_chooses else 'n' %}
  {% set folds = 'Folds are a hash of ' ~ p.names.get('key', 'the row number') ~ ' with seed ' ~ p.seed ~ ', modulo ' ~ p.folds ~ '. A NULL goes to fold 0.' %}
  {% if p.fold %}
    {% set folds = 'Folds are the values of ' ~ p.names.fold ~ '. A NULL becomes fold -2, and negative folds move down by 2.' %}
  {% endif %}
  {% set outside = 'have no label' if p.label_chooses else 'do not train' %}
  {{ return({
    'slots': ['sqlte_fold'],
    'gaps': false,
    'scale': '{all_' ~ size ~ '} / NULLIF({' ~ size ~ '}, 0)',
    'about': 'each from the training rows of the other folds',
    'notes': [folds, 'Rows that ' ~ outside ~ ' form fold -1, which adds nothing, and so see every fold.'],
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
