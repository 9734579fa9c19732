{#- A template with its fields, {0} or {name}, filled from a list or a dictionary. Fusion's own `format` would go on to
    fill the braces in what it has already put in, which may be users' text. -#}
{% macro fill(template, fields) %}
  {% set pieces = [] %}
  {% for piece in modules.re.split('\\{(\\w+)\\}', template) %}
    {% do pieces.append(piece if loop.index is odd else fields[piece if fields is mapping else piece | int]) %}
  {% endfor %}
  {{ return(pieces | join) }}
{% endmacro %}
