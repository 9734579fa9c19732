{#- Times: a row's own, when its label is known, and the one that all new rows are scored as of. -#}

{#- Times that meet a duration become microseconds since 1970, so that no session's zone enters the sums. -#}
{% macro instant(p, sql) %}
  {{ return((p.d.microseconds if p.temporal else p.d.moment).format(sql)) }}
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
  {{ return(sqlte.whole_durations(p, time, p.step) ~ ' * ' ~ sqlte.duration(p, p.step)) }}
{% endmacro %}


{#- When a label is known, NULL if never. `row` holds the instants `time` and `known_at`. -#}
{% macro known(p, row) %}
  {% set delay = ' + ' ~ sqlte.duration(p, p.delay) if p.delay and p.delay.amount else '' %}
  {% if not row.known_at %}
    {{ return(sqlte.stepped(p, row.time ~ delay)) }}
  {% endif %}
  {% set later -%}
    CASE
      WHEN {{ row.known_at }} > {{ row.time }}
      THEN {{ sqlte.stepped(p, row.known_at ~ delay) }}
      WHEN {{ row.known_at }} <= {{ row.time }}
      THEN {{ sqlte.stepped(p, row.time ~ delay) }}
    END
  {%- endset %}
  {{ return(later) }}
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


{#- An engine would compare times of two types through the session's zone. -#}
{% macro time_guards(p) %}
  {% if not p.known_at or p.temporal or p.typed %}
    {{ return([]) }}
  {% endif %}
  {% set present = p.time ~ ' IS NOT NULL AND ' ~ p.known_at ~ ' IS NOT NULL' %}
  {{ return([{
    'condition': present ~ '\n      AND ' ~ p.d.kind.format(p.time) ~ '\n      <> ' ~ p.d.kind.format(p.known_at),
    'message': 'time and known_at differ in type, so cast them to one',
  }]) }}
{% endmacro %}
