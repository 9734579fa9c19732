{#- Reading single arguments: a reader for each kind in the table of settings, as in sqlte/spec/values.py.
    A wrong one is a compile error that names it. -#}

{% macro expect(condition, place, value, wanted) %}
  {% if not condition %}
    {% do sqlte.refuse(place ~ ': expected ' ~ wanted ~ ', got ' ~ ('nothing' if value is none or value is undefined else [value] | string)) %}
  {% endif %}
{% endmacro %}


{#- The arguments that are not none. -#}
{% macro known_arguments(given, known, prefix='') %}
  {% set present = {} %}
  {% for name, value in given.items() %}
    {% if name not in known %}
      {% do sqlte.refuse(prefix ~ name ~ ': unknown argument; the arguments are ' ~ known | join(', ')) %}
    {% elif value is undefined %}
      {% do sqlte.refuse(prefix ~ name ~ ": got an undefined variable; a column's name goes in quotes") %}
    {% elif value is not none %}
      {% do present.update({name: value}) %}
    {% endif %}
  {% endfor %}
  {{ return(present) }}
{% endmacro %}


{% macro is_list(value) %}
  {{ return(value is sequence and value is not string and value is not mapping and value.render is undefined) }}
{% endmacro %}


{% macro as_list(value) %}
  {{ return(value | list if sqlte.is_list(value) else [value]) }}
{% endmacro %}


{#- Fusion crashes on comparing a float with an integer that no float equals. -#}
{% macro is_number(value) %}
  {{ return(value is number and value is not boolean and value | float | abs < 1e300) }}
{% endmacro %}


{% macro whole_number(value, place, least, most) %}
  {% set fits = value is integer and value is not boolean and value >= least and value <= most %}
  {% do sqlte.expect(fits, place, value, 'a whole number from ' ~ least ~ ' to ' ~ most) %}
  {{ return(value) }}
{% endmacro %}


{#- The settings that were given, each in its checked form. `c` is the package's constants, with the dialect as `d`. -#}
{% macro read_settings(c, given, prefix) %}
  {% set read = {} %}
  {% for setting in c.settings if setting.name in given %}
    {% set value, place, found = given[setting.name], prefix ~ setting.name, [] %}
    {% for each in sqlte.as_list(value) if setting.listed %}
      {% set one = sqlte.read_setting(c, setting, each, place) %}
      {% set earlier = found | select | map(attribute='amount') | list if one is mapping else found %}
      {% do sqlte.expect((one.amount if one is mapping else one) not in earlier, place, value, 'each value once') %}
      {% do found.append(one) %}
    {% endfor %}
    {% do sqlte.expect(found or not setting.listed, place, value, 'one value, or a list of them') %}
    {% do read.update({setting.name: found if setting.listed else sqlte.read_setting(c, setting, value, place)}) %}
  {% endfor %}
  {{ return(read) }}
{% endmacro %}


{% macro read_setting(c, setting, value, place) %}
  {% if setting.kind == 'choice' %}
    {% do sqlte.expect(value is string and value in setting.choices, place, value, setting.choices | join(' or ')) %}
    {{ return(value) }}
  {% elif setting.bounds %}
    {{ return(sqlte.whole_number(value, place, setting.bounds[0], setting.bounds[1])) }}
  {% endif %}
  {{ return(sqlte['read_' ~ setting.kind](c, value, place)) }}
{% endmacro %}


{% macro read_name(c, value, place) %}
  {% do sqlte.expect(value is string and value or value is integer and value is not boolean, place, value, 'a name') %}
  {{ return(value | string) }}
{% endmacro %}


{#- A column: {name, sql, scored, bins, expr, reads, place}. `reads` holds the names that it may read, in lower case. -#}
{% macro read_column(c, value, place) %}
  {% if value is mapping %}
    {% do sqlte.expect(value.keys() | list == ['expr'], place, value, "a column's name or {'expr': ...}") %}
    {{ return(sqlte.read_condition(c, value.expr, place)) }}
  {% endif %}
  {% do sqlte.expect(value is not none, place, value, "a column's name or {'expr': ...}") %}
  {% set name = sqlte.read_name(c, value, place) %}
  {% set sql = 't.' ~ sqlte.identifier(c.d, name) %}
  {{ return({'name': name, 'sql': sql, 'scored': sql, 'bins': [], 'expr': none, 'reads': [name | lower], 'place': place}) }}
{% endmacro %}


{% macro read_columns(c, value, place) %}
  {% set columns = [] %}
  {% for each in sqlte.as_list(value) %}
    {% do columns.append(sqlte.read_column(c, each, place)) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{% macro read_condition(c, value, place) %}
  {% set fits = value is string and value and value | length <= c.limits.EXPRESSION_CHARACTERS %}
  {% do sqlte.expect(fits, place, value, 'SQL text of up to ' ~ c.limits.EXPRESSION_CHARACTERS ~ ' characters') %}
  {% do sqlte.check_expression(c, value, place) %}
  {% set name = modules.re.sub('\\W+', '_', value).strip('_').lower()[:40] or 'expr' %}
  {% set sql = '(' ~ value ~ ('\n)' if '--' in value else ')') %}
  {{ return({'name': name, 'sql': sql, 'scored': sql, 'bins': [], 'expr': value, 'reads': sqlte.names_read(value), 'place': place}) }}
{% endmacro %}


{% macro read_features(c, value, place) %}
  {% set features = sqlte.as_list(value) %}
  {% do sqlte.expect(features and features | length <= c.limits.FEATURES, place, value, 'a list of up to ' ~ c.limits.FEATURES ~ ' columns to encode') %}
  {{ return(features) }}
{% endmacro %}


{% macro read_number(c, value, place) %}
  {% do sqlte.expect(sqlte.is_number(value), place, value, 'a finite number') %}
  {{ return(value) }}
{% endmacro %}


{% macro read_smoothing(c, value, place) %}
  {% do sqlte.expect(value == 'auto' or sqlte.is_number(value) and value >= 0, place, value, "a number of 0 or more, or 'auto'") %}
  {{ return(value) }}
{% endmacro %}


{% macro read_label(c, value, place) %}
  {% do sqlte.expect(value is string or value is boolean or sqlte.is_number(value), place, value, 'a number, text or a boolean') %}
  {{ return(value) }}
{% endmacro %}


{#- Beside text, all labels are text. Otherwise they are equal by value, and true is 1. -#}
{% macro read_labels(c, value, place) %}
  {% set fits = sqlte.is_list(value) and value and value | length <= c.limits.CLASSES %}
  {% do sqlte.expect(fits, place, value, 'a list of 1 to ' ~ c.limits.CLASSES ~ ' target values') %}
  {% set as_text, labels, seen = value | select('string') | list, [], [] %}
  {% for each in value %}
    {% set label = sqlte.read_label(c, each, place) %}
    {% set label = sqlte.label_text(label) if as_text else label %}
    {% set identity = label if as_text else sqlte.number_text((1 if label else 0) if label is boolean else label) %}
    {% do sqlte.expect(identity not in seen, place, value, 'each class once') %}
    {% do seen.append(identity) %}
    {% do labels.append(label) %}
  {% endfor %}
  {{ return(labels) }}
{% endmacro %}


{% macro read_bins(c, value, place) %}
  {% set wanted = 'a list of 1 to ' ~ c.limits.BINS ~ ' rising numbers' %}
  {% do sqlte.expect(sqlte.is_list(value) and value and value | length <= c.limits.BINS, place, value, wanted) %}
  {% for edge in value %}
    {% do sqlte.expect(sqlte.is_number(edge) and (loop.first or edge > value[loop.index0 - 1]), place, value, wanted) %}
  {% endfor %}
  {{ return(value | list) }}
{% endmacro %}


{#- {amount, text, temporal}: `temporal` says that the amount is in microseconds. A bare 0 suits any kind of time. -#}
{% macro read_duration(c, value, place) %}
  {% set match = modules.re.match('([0-9]{1,12})(?:\\.([0-9]+))? ?([dhms])$', value) if value is string and '\n' not in value else none %}
  {% if match %}
    {% set unit = c.microseconds[match.group(3)] %}
    {% set amount = match.group(1) | int * unit + (('0.' ~ (match.group(2) or '0')) | float * unit) | round | int %}
    {% do sqlte.expect(amount <= 1000000000000000000, place, value, 'a duration that fits a calendar') %}
    {{ return({'amount': amount, 'text': value, 'temporal': true}) }}
  {% endif %}
  {% do sqlte.expect(sqlte.is_number(value) and value >= 0, place, value, 'a number of 0 or more, or a duration such as 90d, 12h, 30m or 45s') %}
  {{ return({'amount': value, 'text': sqlte.as_written(value), 'temporal': false if value else none}) }}
{% endmacro %}


{% macro read_period(c, value, place) %}
  {% set duration = sqlte.read_duration(c, value, place) %}
  {% do sqlte.expect(duration.amount > 0, place, value, 'more than 0') %}
  {{ return(duration) }}
{% endmacro %}


{% macro read_horizon(c, value, place) %}
  {{ return(none if value == 'all' else sqlte.read_period(c, value, place)) }}
{% endmacro %}


{% macro read_instant(c, value, place) %}
  {% if value is mapping and 'expr' in value %}
    {{ return({'amount': none, 'text': 'an expression', 'temporal': none, 'sql': sqlte.read_column(c, value, place).sql}) }}
  {% elif sqlte.is_number(value) %}
    {{ return({'amount': value, 'text': sqlte.as_written(value), 'temporal': false, 'sql': none}) }}
  {% endif %}
  {% set amount = none if value == 'now' else sqlte.microseconds_of(value | string, place) %}
  {{ return({'amount': amount, 'text': value | string, 'temporal': true, 'sql': none}) }}
{% endmacro %}


{#- An ISO time, since 1970. It is counted by hand, because Fusion's datetime drops an offset from UTC. -#}
{% macro microseconds_of(text, place) %}
  {% set zone = '(?:Z|([-+])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?)?' %}
  {% set clock = '(?:[T ]([01][0-9]|2[0-3])(?::?([0-5][0-9])(?::?([0-5][0-9])(?:[.,]([0-9]+))?)?)?' ~ zone ~ ')?' %}
  {% set match = modules.re.match('([0-9]{4})-?(0[1-9]|1[0-2])-?([0-9][0-9])' ~ clock ~ '$', text) %}
  {% set wanted = "a number, an ISO time, 'now' or {'expr': ...}" %}
  {% do sqlte.expect(match, place, text, wanted) %}
  {% set year, month, day, hour, minute, second, fraction, sign, zone_hours, zone_minutes = match.groups() %}
  {% set year, month, day = year | int, month | int, day | int %}
  {% set lengths = [31, 29 if year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) else 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] %}
  {% do sqlte.expect(year >= 1 and day >= 1 and day <= lengths[month - 1], place, text, wanted) %}
  {% set past = year - 1 %}
  {% set days = past * 365 + past // 4 - past // 100 + past // 400 + lengths[:month - 1] | sum + day - 719163 %}
  {% set offset = ((zone_hours or 0) | int * 60 + (zone_minutes or 0) | int) * (-1 if sign == '-' else 1) %}
  {% set seconds = ((days * 24 + (hour or 0) | int) * 60 + (minute or 0) | int - offset) * 60 + (second or 0) | int %}
  {{ return(seconds * 1000000 + ((fraction or '') ~ '000000')[:6] | int) }}
{% endmacro %}
