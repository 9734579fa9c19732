{#- Arguments that contradict each other or give a label away, by the tables in `c`: the counterpart of
    sqlte/spec/rules.py and sqlte/sql/guards.py. -#}

{% macro check_together(c, given, holdout, prefix) %}
  {% for setting in c.settings if setting.name in given and setting.holdout not in ['', holdout] %}
    {% do sqlte.refuse(prefix ~ setting.name ~ ': belongs to holdout ' ~ setting.holdout ~ ' and contradicts holdout ' ~ holdout) %}
  {% endfor %}
  {% for first, second in c.exclusive if first in given and second in given %}
    {% do sqlte.refuse(prefix ~ first ~ ': cannot be used with ' ~ second ~ '; remove one of them') %}
  {% endfor %}
{% endmacro %}


{% macro check_needs(c, given) %}
  {% if given.holdout == 'time' and 'time' not in given %}
    {% do sqlte.refuse("holdout: time needs the argument time, the column that holds each row's time") %}
  {% endif %}
  {% for name, needed, message in c.needs if name in given and not needed | select('in', given) | list %}
    {% do sqlte.refuse(name ~ ': ' ~ message) %}
  {% endfor %}
{% endmacro %}


{% macro traits(c, given) %}
  {% set traits = [] %}
  {% for name in c.traits if given.get(name) is not none and given.get(name) != [] %}
    {% do traits.append(name) %}
  {% endfor %}
  {{ return(traits + (['auto'] if given.get('smoothing') == 'auto' else ['unsmoothed'] if given.get('smoothing') == 0 else [])) }}
{% endmacro %}


{% macro check_method(c, method, given, prefix) %}
  {% for trait in sqlte.methods()[method].refuses | select('in', sqlte.traits(c, given)) %}
    {% do sqlte.refuse(prefix ~ c.traits[trait][0] ~ ': method ' ~ method ~ ' cannot be used with ' ~ c.traits[trait][1]) %}
  {% endfor %}
{% endmacro %}


{#- A default that no feature can inherit is a mistake. -#}
{% macro check_reach(c, top, entries) %}
  {% set methods, reached, inheriting = sqlte.methods_of(c, {}, top), [], [] %}
  {% for entry in entries %}
    {% do reached.extend(sqlte.methods_of(c, entry, top) | select('in', methods) | list) %}
    {% do inheriting.append('window' not in entry and 'half_life' not in entry) %}
  {% endfor %}
  {% for name in ['smoothing', 'prior'] if name in top and not reached %}
    {% do sqlte.refuse(name ~ ': reaches only features of method ' ~ methods | join(' or ') ~ ', and there is none; set it in the features') %}
  {% endfor %}
  {% for name in ['window', 'half_life'] if name in top and not inheriting | select | list %}
    {% do sqlte.refuse(name ~ ': reaches no feature, since each has its own window or half_life; remove it') %}
  {% endfor %}
{% endmacro %}


{% macro check_features(c, p, top) %}
  {% if p.features | map(attribute='outputs') | map('length') | sum > c.limits.OUTPUTS %}
    {% do sqlte.refuse('features: past the limit of ' ~ c.limits.OUTPUTS ~ ' outputs') %}
  {% endif %}
  {% set taken = (p.columns + [top.target]) | rejectattr('expr') | map(attribute='name') | map('lower') | list %}
  {% set groups = {} %}
  {% for f in p.features %}
    {% do sqlte.check_method(c, f.method, dict(f, smoothing=none), f.place ~ '.') %}
    {% set key, traits = f.key | map(attribute='identity') | list, sqlte.traits(c, f) %}
    {% set steps = f.window.amount / p.step.amount if p.step and f.window else 1 %}
    {% for broken, message in [
      (f.parents | length > c.limits.PARENTS or key | length > c.limits.COLUMNS_PER_FEATURE, 'past the limit of columns or parents'),
      (groups.setdefault(f.group, key) != key, 'its name collides with that of another feature; give it another name'),
      ((steps - steps | round) | abs > 1e-12 * steps, 'the window is no multiple of the step; change one of them'),
    ] if broken %}
      {% do sqlte.refuse(f.place ~ ': ' ~ message) %}
    {% endfor %}
    {% for first, second, fix in c.conflicts if first in traits and second in traits %}
      {% do sqlte.refuse(f.place ~ ': ' ~ c.traits[first][1] ~ ' cannot be used with ' ~ c.traits[second][1] ~ '; ' ~ fix) %}
    {% endfor %}
    {% for output in f.outputs %}
      {% if output | lower in taken or output | lower == 'sqlte_row' %}
        {% do sqlte.refuse(f.place ~ ': the output "' ~ output ~ '" collides with another column; give the feature another name') %}
      {% endif %}
      {% do taken.append(output | lower) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{% macro check_command(c, p, command) %}
  {% set windowed, fading = p.features | selectattr('window') | list, p.features | selectattr('half_life') | list %}
  {% set predicting = [] %}
  {% for f in p.features if command == 'tune' and sqlte.methods()[f.method].predicts %}
    {% do predicting.append(f) %}
  {% endfor %}
  {% set one_total = command in ['fit', 'update'] and not p.step %}
  {% for broken, message in [
    (command == 'tune' and p.holdout == 'loo', 'holdout: tune cannot score loo; use kfold or time'),
    (command == 'tune' and not predicting, "method: tune scores predictions, and no feature's method makes one; add method mean"),
    (one_total and fading, 'half_life: stored sums can decay only if they are kept by step; set step, such as 1d'),
    (one_total and p.as_of and p.as_of.amount is none, 'as_of: sums without step hold one total, so they need a fixed time'),
    (one_total and command == 'update' and windowed, 'window: sums cannot forget; set step'),
    (
      command in ['mapping', 'fit'] and (windowed or fading) and not p.as_of and not p.step,
      ('window' if windowed else 'half_life') ~ ': needs as_of, the time at which it ends, or step',
    ),
    (
      command in c.held_out and p.holdout == 'kfold' and not p.key and not p.fold,
      'key: a table has no stable row order to make folds from; set key or fold',
    ),
  ] if broken %}
    {% do sqlte.refuse(message) %}
  {% endfor %}
{% endmacro %}


{% macro overlap(one, other) %}
  {{ return(one.reads | select('in', other.reads) | list | length > 0) }}
{% endmacro %}


{#- What a column is, whether it is written as a name or as an expression that is only a name. -#}
{% macro resolved(column) %}
  {% set is_name = not column.expr or column.reads | length == 1 and modules.re.match('\\s*(?:\\w+|"[^"]+"|`[^`]+`)\\s*$', column.expr) %}
  {{ return((column.reads[0] if is_name else column.sql) ~ ' ' ~ column.bins | join(' ')) }}
{% endmacro %}


{% macro check_leaks(c, p, top, command) %}
  {% set splitter = top.get('key') or top.get('fold') if command in c.held_out else none %}
  {% for column in (p.columns + [splitter, top.get('time')]) | select if sqlte.overlap(column, top.target) %}
    {% do sqlte.refuse(column.place ~ ": reads the target's column, which would give the label away") %}
  {% endfor %}
  {% for f in p.features %}
    {% set key = [] %}
    {% for column in f.key %}
      {% do sqlte.expect(sqlte.resolved(column) not in key, f.place, column.name, 'each column once') %}
      {% do key.append(sqlte.resolved(column)) %}
    {% endfor %}
    {% if splitter and sqlte.resolved(splitter) in key %}
      {% do sqlte.refuse(f.place ~ ': holds the ' ~ splitter.place ~ ', so its training rows would only ever get the prior') %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro check_beside(p, reserved) %}
  {% for column in p.columns if column.name | lower in reserved | map('lower') | list %}
    {% do sqlte.refuse(p.features[0].place ~ ': "' ~ column.name ~ '" collides with a column of the result; rename it') %}
  {% endfor %}
{% endmacro %}


{% macro check_mapping(p) %}
  {% set names = [] %}
  {% for output in p.features[0].outputs %}
    {% do names.extend([output, output ~ '_prior', output ~ '_iv', output ~ '_smoothing']) %}
  {% endfor %}
  {% do sqlte.check_beside(p, ['n'] + names + (['as_of'] if p.as_of or p.step else [])) %}
  {% if names | unique(case_sensitive=true) | list | length < names | length %}
    {% do sqlte.refuse("classes: one class's output has the name of another's prior; rename that class") %}
  {% endif %}
{% endmacro %}
