#include <fmt/format.h>

#include "formatted.hpp"

namespace spate::test {
namespace {

/// The texts start after a line end, so that they line up here.
void expect_style(std::string_view before, std::string_view after) {
  EXPECT_EQ(formatted(std::string(before)).value_or("a syntax error"), after.substr(1));
}

TEST(Style, SpacesTokensByTheirRoles) {
  expect_style(R"(
use mod . pod . *
import"a.splash"as a
let Hit=struct{id:u32,at:vec3f}
let f=fn (a:u32,b)->f32{return -a- -b*!( a&1 )+self . x[ a ] . y}
let g=Base {..h , list:[ 1,2 ;f (3) ]  n:1}{ }
let k=fn(){for i in 0 .. n+1{x+=7 .y}for i in 1. ..2{}}
)",
               R"(
use mod.pod.*
import "a.splash" as a
let Hit = struct { id: u32, at: vec3f }
let f = fn(a: u32, b) -> f32 { return -a - -b * !(a & 1) + self.x[a].y }
let g = Base{ ..h, list: [1, 2; f (3)] n: 1 }{}
let k = fn() { for i in 0..n + 1 { x += 7 .y } for i in 1. ..2 {} }
)");
}

TEST(Style, GivesEachItemALineInBracesThatSpanLines) {
  expect_style(R"(

let A = 1 let B = A
{ k: Base
	{

		rows: 2 columns: 4



		main: fn()
		{ let a = 1; var b = a
			if a == 1
			{
				return
				b = 2 }
			else if a == 2 { b = 3 }
			else {
			}
			{ b = 4 }

		} } }

)",
               R"(
let A = 1
let B = A
{
    k: Base{
        rows: 2
        columns: 4

        main: fn() {
            let a = 1;
            var b = a
            if a == 1 {
                return
                b = 2
            } else if a == 2 { b = 3 }
            else {}
            { b = 4 }
        }
    }
}
)");
}

TEST(Style, IndentsWhatGoesOn) {
  expect_style(R"(
let f = fn() {
let sum = a
+ b * (c
| d)
put(größe,
second
+ third)
put(
first, [
1
]
)
if a
&& b {
map(fn(x) {
return x
}, t)
}
}
)",
               R"(
let f = fn() {
    let sum = a
        + b * (c
               | d)
    put(größe,
        second
            + third)
    put(
        first, [
            1
        ]
    )
    if a
        && b {
        map(fn(x) {
            return x
        }, t)
    }
}
)");
}

TEST(Style, KeepsCommentsInTheirPlaces) {
  expect_style(
      "  //first \t\n"
      R"(
let a = { // after a brace
/* two
     lines */
x: 1 // one
longer: f( /* inside */ 2 /* too */ )//	two /* not */

// last
} /* end */ let b = fn() // head
{ if a { } // then
else { } }
//)",
      R"(
//first

let a = {  // after a brace
    /* two
         lines */
    x: 1                                 // one
    longer: f(/* inside */ 2 /* too */)  //	two /* not */

    // last
} /* end */
let b = fn()  // head
{
    if a {}  // then
    else {}
}
//
)");
}

TEST(Style, BreaksLongLines) {
  const auto with_names = [](std::string_view text) {
    return fmt::format(fmt::runtime(text), std::string(50, 'a'), std::string(130, 'z'));
  };
  expect_style(with_names(R"(
let o = {{ first: {0}, second: {0} }}
let f = fn() {{
if c {{ {0} }} else if d {{}} else {{ g({0}) }}
put({0}, g({0}, {0}))
x = {0} * 2 + {0} * 3 * {0}
x = {0} - {0} - {0}
{0}[{0}] = {0}
return {1}
}}
)"),
               with_names(R"(
let o = {{
    first: {0},
    second: {0}
}}
let f = fn() {{
    if c {{
        {0}
    }} else if d {{}} else {{
        g({0})
    }}
    put({0},
        g({0}, {0}))
    x = {0} * 2
        + {0} * 3 * {0}
    x = {0} - {0} -
        {0}
    {0}[{0}] =
        {0}
    return {1}
}}
)"));
}

TEST(Style, KeepsTheMarkAndTheFirstLinesEnding) {
  EXPECT_EQ(formatted("\xEF\xBB\xBFlet a={\r\n\tb:1 /* c\r\nd */ // e\n}"),
            "\xEF\xBB\xBFlet a = {\r\n    b: 1 /* c\r\nd */  // e\r\n}\r\n");
  EXPECT_EQ(formatted("let a=1\nlet b=2\r\nlet\xC2\xA0"
                      "c=3\r"),
            "let a = 1\nlet b = 2\nlet c = 3\n");
  EXPECT_EQ(formatted("let a=1 // b\r\rlet c=2\n"), "let a = 1  // b\r\rlet c = 2\r");
  EXPECT_EQ(formatted(""), "");
  EXPECT_EQ(formatted(" \n\n"), "");
}

TEST(Style, RefusesEveryKindOfSyntaxError) {
  for (const char* text :
       {"let a = ", "let a = {", "let a = 1 }", "let a = \"b", "/* a", "let a = 1 # b", "let a = (1"}) {
    EXPECT_EQ(formatted(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace spate::test
