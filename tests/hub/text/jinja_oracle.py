"""Small templates, and what the Jinja environment of `transformers` renders for each."""

from typing import Any, Optional

from transformers.utils.chat_template_utils import _compile_jinja_template

PRELUDE = (
    "{% set people = [{'name': 'bo', 'age': 7, 'pet': {'kind': 'cat'}}, {'name': 'Al', 'age': 30}] %}"
    "{% set s = ' Héllo,  wörld 😀\\n' %}{% set n = [3, 1, 2] %}"
)
EXPRESSIONS = r"""
1 + 2 * 3 - 4, 7 / 2, 6 / 3, -7 // 2, -7 % 3, 7 % -3, 2 ** 10, 2 ** -1, -2 ** 2, 7.5 // 2, -7.5 % 2, true + 1
1e3, 1e16, 1e15, 1.5e-7, 0.0001, 1_000, 0.1 + 0.2, 9223372036854775807
'a' ~ 1 ~ none ~ missing ~ [1], 'ab' * 2, 2 * [0], n + [4], (1,) + (2,), 'a' 'b', (), 'x' * -1
1 < 2 < 3, 3 > 2 > 2, 1 == 1.0, 'a' <= 'b', [1, 2] < [1, 3], {'a': 1, 'b': 2} == {'b': 2, 'a': 1}, (1,) == [1]
'l' in s, 4 not in n, 'age' in people[0], 1 in missing, not 1 in n, missing == missing, none == missing
0 or 'x', 1 and [], '' or none, not '', 'a' if n else 'b', 'a' if 0 else 'b' if 0 else 'c', ('a' if 0) ~ '.'
s[2], s[-2], s[1:4], s[::-1], s[-3:], n[1:], n[:-1], n[::-2], n[5:], n[-9:2], n[2:0:-1], n.0, n[7] is defined
people[0].pet.kind, people[1]['name'], people[1].pet is undefined, none.x is defined, {1: 'a'}[1], {'a': {'b': 1}}
"it's", 'say "x"', 'both \' "', '\t\x01\u00a0\u00e9\101\q\\', '}}', '%}'
s.strip(), s.lstrip(), s.rstrip('\n😀 '), s.split(), s.split(' '), s.split(None, 1), s.split('l', 1), ''.split(',')
s.rsplit('l', 1), s.rsplit(None, 1), 'a\r\nb\n\nc\n'.splitlines(), s.replace('l', 'L', 2), s.count('l'), s.find('w')
s.upper(), s.lower(), s.title(), 'éCOLE b'.capitalize(), 'straße'.upper(), "it's a-b".title(), "it's a-b" | title
s.startswith(' H'), s.endswith(('x', '\n')), s.removeprefix(' H'), s.removesuffix('x'), '-'.join(['a', 'b'])
'{} {{}} {}'.format(1, 'a'), '{1}{0}{k}'.format('a', 'b', k=2)
people[1].items() | list, people[1].keys() | list, people[1].values() | list, people[1].get('x'), {}.get('x', 2)
s | trim, 'xax' | trim('x'), s | length, n | count, missing | length, n | first, s | last, n | reverse | list
missing | default('d'), '' | default('d'), '' | d('d', true), none | default('d'), none | string, 'a' | safe ~ 1
n | join, n | join(', '), people | join('/', attribute='name'), 'abc' | list, people[1] | items | list
n | sort, n | sort(reverse=true), people | sort(attribute='name'), {'b': 1, 'A': 2} | dictsort, n | min, n | max
['a', 'A', 'b'] | unique | list, n | sum, people | sum(attribute='age'), -3 | abs, s | upper, s | replace('l', '')
'12' | int, '1.9' | int, 'x' | int, 'x' | int(5), 2.7 | int, '1.5' | float, 2 | float, none | int, 'aB' | capitalize
n | select('odd') | list, n | reject('gt', 1) | list, [0, 1] | select | list, none | selectattr('a') | list
people | selectattr('age', 'equalto', 7) | list, people | rejectattr('pet', 'defined') | list
people | map(attribute='name') | map('upper') | list, people | map(attribute='pet', default=0) | list
people[:1] | map(attribute='pet.kind') | list, 'a' + s | trim + 'b', people | selectattr('name', 'in', ['Al']) | list
'a\n\nb\n' | indent, 'a\n\nb' | indent(2, true), 'a\n\nb' | indent('>', blank=true)
people | tojson, s | tojson, s | tojson(ensure_ascii=true), [none, true, 1.0, '<\x01"\b'] | tojson, {1: 2} | tojson
[people, [], {}] | tojson(indent=2), people | tojson(separators=(',', ':'), sort_keys=true)
s is string, n is iterable, s is sequence, {} is mapping, 1 is number, true is integer, 1.0 is float, 0 is false
none is none, s is not none, true is true, true is boolean, 4 is even, 9 is divisibleby 3, 1 is in n, 1 is iterable
range is callable, strftime_now is defined, false is sameas false, missing is iterable, 1 is ne(2) and 1
range(3) | list, range(1, 7, 2) | list, range(2, -1, -1) | list, dict(a=1), strftime_now('%Y %%') | length
missing.x
missing + 1
'a' + 1
1 / 0
n.append(1)
n | nonsense
1 < 'a'
n[::0]
missing | tojson
raise_exception('no')
"""
STATEMENTS = [
    "a\n  {% if true %}\n  b\n  {% endif %}\n  {{ 'c' }}\n  {# note #}\nd {% if true %} e{% endif %}\n\n",
    "a \n {%- if true -%} \n b \n {{- 'c' -}} \n {#- x -#} d\n  {%+ endif +%}\ne\r\nf\rg",
    "{% if true %}  {% endif %}|{{ 1 }}  {% if true %}\n\t{% endif %}|{ {{ '{' }} }",
    "{% raw %}\n{{ x }} {% if %}\n  {% endraw %}\nz {%- raw -%} y {%- endraw -%} !",
    "{% for i in range(4) %}{% if i == 0 %}a{% elif i == 1 %}b{% elif i == 2 %}c{% else %}d{% endif %}{% endfor %}",
    "{% for x in n %}{{ loop.index, loop.index0, loop.revindex, loop.revindex0, loop.first, loop.last }}{% endfor %}",
    (
        "{% for x in n if x > 1 %}{{ loop.length }}{{ loop.previtem }}"
        "{{ loop.nextitem }}{{ loop.cycle(8, 9) }}{% endfor %}"
    ),
    "{% for x in missing %}a{% else %}b{% endfor %}{% for c in 'hé' %}{{ c }}.{% endfor %}{{ c }}",
    (
        "{% for k, v in people[1].items() %}{{ k }}={{ v }}{% endfor %}"
        "{% for a, (b, c) in [(1, 'xy')] %}{{ c }}{% endfor %}"
    ),
    "{% for x in range(9) %}{% if x == 1 %}{% continue %}{% elif x == 3 %}{% break %}{% endif %}{{ x }}{% endfor %}",
    "{% for x in n %}{% for y in n %}{{ loop.index }}{% endfor %}{{ loop.index }}{% endfor %}",
    (
        "{% set t = 0 %}{% for x in n %}{% set t = t + x %}{{ t }}{% endfor %}"
        "{{ t }}{% if 1 %}{% set t = 5 %}{% endif %}{{ t }}"
    ),
    "{% set ns = namespace(t=0) %}{% for x in n %}{% set ns.t = ns.t + x %}{% endfor %}{{ ns.t }}{{ ns.u }}",
    "{% set a, b = 1, 2 %}{% set c | upper %} x{{ a }} {% endset %}{{ c }}{% filter trim %} {{ b }} {% endfilter %}",
    "{% macro f(a, b=a + 1) %}{{ a }}{{ b }}{{ n }}{% endmacro %}{{ f(1) }}{{ f(1, 5) }}{{ f(b=2, a=3) | length }}",
    (
        "{% macro f(k) %}{{ k }}{% if k %}{{ f(k - 1) }}{% endif %}"
        "{{ x }}{% endmacro %}{% for x in n %}{{ f(x) }}{% endfor %}"
    ),
    "{% generation %}a{% endgeneration %}",
    "{% macro f() %}{% endmacro %}{{ f(1) }}",
    "{% set a, b = n %}",
    "{% set s.x = 1 %}",
    "{% for x in none %}{% endfor %}",
    "{% if true %}",
    "{% endif %}",
    "{{ 1 + }}",
]


def rendered(source: str) -> Optional[str]:
    try:
        return str(_compile_jinja_template(source).render())
    except Exception:
        return None


def record() -> list[Any]:
    sources = ["{{ " + line + " }}" for line in EXPRESSIONS.strip().splitlines()] + STATEMENTS
    return [(PRELUDE + source, rendered(PRELUDE + source)) for source in sources]
