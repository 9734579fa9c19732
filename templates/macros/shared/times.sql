{#- Times: a row's own, when its label is known, and the one that all new rows are scored as of. -#}

{#- Times that meet a duration become microseconds since 1970, so that no session's zone enters the sums. -#}
{% macro instant(p, sql) %}
  {{ return(p.d.microseconds.format(sql) if p.temporal else p.d.moment.format(sqlte.as_printed(p, sql))) }}
{% endmacro %}


{#- Any time as a double. -#}
{% macro on_timeline(p, sql) %}
  {{ return(p.d.timeline.format(sqlte.as_printed(p, sql))) }}
{% endmacro %}


{#- What the SQL casts to a double, or none. A run writes each time that may have a fraction so, and a user may. -#}
{% macro cast_to_double(p, sql) %}
  {% set before, after = p.d.double.lower().split('{0}') %}
  {% set cast = sql[1:-1].strip() if sql.startswith('(') and sql.endswith(')') else sql %}
  {% if not (cast.lower().startswith(before) and cast.lower().endswith(after)) %}
    {{ return(none) }}
  {% endif %}
  {% set inner, depth = cast[before | length:cast | length - after | length], namespace(open=0) %}
  {% for mark in modules.re.findall('"[^"]*"|`[^`]*`|\'[^\']*\'|[()]', inner) %}
    {% set depth.open = depth.open + {'(': 1, ')': -1}.get(mark, 0) %}
    {% if depth.open < 0 %}{# the first cast has ended, and another follows #}
      {{ return(none) }}
    {% endif %}
  {% endfor %}
  {{ return(inner) }}
{% endmacro %}


{#- A 4-byte float is the decimal that it prints as. -#}
{% macro as_printed(p, sql) %}
  {% set number = sqlte.cast_to_double(p, sql) or (sql if sqlte.has_fraction(sqlte.added_durations(p)) else none) %}
  {{ return(p.d.printed.format(number) if number and p.d.printed else sql) }}
{% endmacro %}


{#- The plain numbers that are added to a label's time before it is compared. -#}
{% macro added_durations(p) %}
  {% set windows = [] if p.step else p.features | map(attribute='window') | list %}
  {{ return([] if p.temporal else ([p.delay] + windows) | select | map(attribute='amount') | select | list) }}
{% endmacro %}


{% macro has_fraction(amounts) %}
  {% for amount in amounts if amount != amount | int %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{#- Whether those sums are of doubles, or may be without harm to a time that is a large integer. -#}
{% macro may_round(p) %}
  {% set added = sqlte.added_durations(p) %}
  {% for time in [p.time, p.known_at] if added and time and (p.d.untyped or sqlte.cast_to_double(p, time)) %}
    {{ return(true) }}
  {% endfor %}
  {{ return(sqlte.has_fraction(added)) }}
{% endmacro %}


{#- In doubles 0.7 + 0.1 is less than 0.8. So a label counts as known later by more than any rounding, a few parts in
    1e16: a row at just that time does not see it, and one at just the end of its window does. Whole numbers need none. -#}
{% macro slack(p, time) %}
  {% if not sqlte.may_round(p) %}
    {{ return('') }}
  {% endif %}
  {% set added = sqlte.added_durations(p) %}
  {% set size = 'ABS(' ~ time ~ ') + ' ~ sqlte.number(p.d, added | max) %}
  {% set slack = sqlte.number(p.d, 5e-16) ~ ' * (' ~ size ~ ')' %}
  {% if sqlte.has_fraction(added) %}
    {{ return('\n        + ' ~ slack) }}
  {% endif %}
  {{ return('\n        + CASE WHEN ' ~ sqlte.is_fractional(time) ~ ' THEN ' ~ slack ~ ' ELSE 0 END') }}
{% endmacro %}


{% macro is_fractional(number) %}
  {{ return(number ~ '\n      > FLOOR(' ~ number ~ ')') }}
{% endmacro %}


{#- How many whole durations lie between 1970 and the time. A double holds microseconds exactly until 2255. -#}
{% macro whole_durations(p, time, length) %}
  {% set divisor = sqlte.duration(p, length) %}
  {% if p.temporal or length.amount != length.amount | int %}
    {{ return(p.d.integer.format('FLOOR(\n        ' ~ p.d.double.format(time) ~ '\n        / ' ~ divisor ~ ')')) }}
  {% endif %}
  {{ return(sqlte.fill(p.d.floor_div, ['(' ~ time ~ ')', divisor])) }}
{% endmacro %}


{% macro stepped(p, time) %}
  {% if not p.step %}
    {{ return(time) }}
  {% endif %}
  {% if not p.temporal and sqlte.has_fraction([p.step.amount * 1024]) %}
    {% do sqlte.refuse('step: a double cannot hold the multiples of ' ~ p.step.text ~ ', so a time could fall in the wrong one; '
      ~ 'count time in a smaller unit, in which the step is a whole number') %}
  {% endif %}
  {{ return(sqlte.whole_durations(p, time, p.step) ~ ' * ' ~ sqlte.duration(p, p.step)) }}
{% endmacro %}


{#- When a label is known, NULL if never. `row` holds the instants `time` and `known_at`. -#}
{% macro known(p, row) %}
  {% if not row.known_at %}
    {{ return(sqlte.delayed(p, row.time)) }}
  {% endif %}
  {% set later -%}
    CASE
      WHEN {{ row.known_at }} > {{ row.time }}
      THEN {{ sqlte.delayed(p, row.known_at) }}
      WHEN {{ row.known_at }} <= {{ row.time }}
      THEN {{ sqlte.delayed(p, row.time) }}
    END
  {%- endset %}
  {{ return(later) }}
{% endmacro %}


{% macro delayed(p, time) %}
  {% set delay = ' + ' ~ sqlte.duration(p, p.delay) if p.delay and p.delay.amount else '' %}
  {{ return(sqlte.stepped(p, time ~ delay ~ sqlte.slack(p, time))) }}
{% endmacro %}


{#- The row's instants, without an input step. -#}
{% macro instants(p) %}
  {{ return({'time': sqlte.instant(p, p.time), 'known_at': sqlte.instant(p, p.known_at) if p.known_at else none}) }}
{% endmacro %}


{% macro as_of_sql(p) %}
  {% if p.as_of.sql %}
    {{ return(sqlte.stepped(p, sqlte.instant(p, p.as_of.sql))) }}
  {% endif %}
  {{ return(sqlte.stepped(p, p.d.now if p.as_of.amount is none else sqlte.duration(p, p.as_of))) }}
{% endmacro %}


{#- One row: the time that all rows are scored as of. Without `as_of` it is the end of the latest step. -#}
{% macro as_of_step(p, origin) %}
  {% if p.as_of %}
    {% set sql = 'SELECT ' ~ sqlte.as_of_sql(p) ~ ' AS sqlte_as_of' %}
    {{ return(sqlte.step(p, p.prefix ~ '_cutoff', 'the values hold as of this time', sql, [])) }}
  {% endif %}
  {% set rows = sqlte.origin_step(p, origin) %}
  {% set sql -%}
  SELECT MAX(r.sqlte_known) + {{ sqlte.duration(p, p.step) }} AS sqlte_as_of
  FROM {{ rows }} AS r
  WHERE {{ sqlte.trains(p) }}
  {%- endset %}
  {{ return(sqlte.step(p, origin.stem ~ '_cutoff', 'the values hold as of the end of the latest step', sql, [rows])) }}
{% endmacro %}


{#- Whether a label that is known at `known` is visible at `as_of`, which may be none. -#}
{% macro is_known(p, known, as_of, window) %}
  {% if not as_of %}
    {{ return(known ~ ' IS NOT NULL') }}
  {% endif %}
  {% set recent = '\n    AND ' ~ known ~ ' + ' ~ sqlte.duration(p, window) ~ ' >= ' ~ as_of if window else '' %}
  {{ return(known ~ ' < ' ~ as_of ~ recent) }}
{% endmacro %}


{#- 2 to the power of how many half-lives `elapsed` is. -#}
{% macro doubling(p, elapsed, half_life) -%}
  POWER({{ p.d.double.format(2) }}, {{ p.d.double.format(elapsed) }} / {{ sqlte.duration(p, half_life) }})
{%- endmacro %}


{#- After this long a label weighs less than 1e-19, and may be left out. -#}
{% macro memory(half_life) %}
  {{ return({'amount': 64.0 * half_life.amount, 'text': '64 times ' ~ half_life.text}) }}
{% endmacro %}


{% macro time_guards(p) %}
  {{ return(sqlte.zone_guards(p) + sqlte.fraction_guards(p)) }}
{% endmacro %}


{#- Where types are not known, whole durations are added in the time's own type, which leaves no room for slack.
    Steps need none then, since a sum that is at the start of one is exact. -#}
{% macro fraction_guards(p) %}
  {% set guards = [] %}
  {% if sqlte.added_durations(p) and not (p.typed or p.step or sqlte.may_round(p)) %}
    {% for name in ['time', 'known_at'] if p[name] %}
      {% do guards.append({
        'condition': sqlte.is_fractional(sqlte.instant(p, p[name])),
        'message': name ~ ' has fractions, which a duration would round; give it as the expr ' ~ p.d.double.format(p.names[name]),
      }) %}
    {% endfor %}
  {% endif %}
  {{ return(guards) }}
{% endmacro %}


{#- An engine would compare times of two types through the session's zone. -#}
{% macro zone_guards(p) %}
  {% if not p.known_at or p.temporal or p.typed %}
    {{ return([]) }}
  {% endif %}
  {% set present = p.time ~ ' IS NOT NULL AND ' ~ p.known_at ~ ' IS NOT NULL' %}
  {{ return([{
    'condition': present ~ '\n      AND ' ~ p.d.kind.format(p.time) ~ '\n      <> ' ~ p.d.kind.format(p.known_at),
    'message': 'time and known_at differ in type, so cast them to one',
  }]) }}
{% endmacro %}
