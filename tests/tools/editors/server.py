"""`spate lsp`, as an editor meets it."""

from __future__ import annotations

from editor import CURSOR, Editor
from lsprotocol import types

LIBRARY = """\
// Rows in a *block*.
let ROWS = 4
let Hit = struct { id: u32, at: vec3f }
let twice = fn(x) { return x + x }
let base = {
    workgroup_size: 32
    y: shader.buffer_rw(T)  // [row]
    main: fn() { self.y[0] = self.apply(self.y[1]) }
}
"""

MAIN = """\
import "library.splash"
import "library.splash" as lib
let extra = { by: shader.uniform(vec2f) }
let rows_of = fn(config) { return config.rows }
{
    k: base{
        ..extra
        dtype: ["f32", "f16"]
        workgroup_size: 64
        apply: fn(value) {
            let dot = twice(local_index())
            var hit = Hit(dot, vec3f(dot(self.by, self.by)))
            for turn in 0..lib.ROWS { hit.id += ceil_div(turn, rows_of({ rows: 2 })) }
            // here
            return twice(value) + T(hit.at.x)
        }
    }
}
"""


def at(text: str, marked: str) -> str:
    """Puts the cursor where its surroundings first stand in the text."""
    assert marked.replace(CURSOR, "") in text, marked
    return text.replace(marked.replace(CURSOR, ""), marked, 1)


def with_line(line: str) -> str:
    return MAIN.replace("// here", line)


class Project(Editor):
    async def asyncSetUp(self) -> None:
        await super().asyncSetUp()
        self.save("library.splash", LIBRARY)


class Diagnostics(Project):
    async def test_follow_the_unsaved_text(self) -> None:
        self.type_in(MAIN)
        self.assertEqual(await self.faults(), [])
        self.type_in(with_line("let a = valeu"))
        [fault] = await self.diagnostics()
        self.assertIn("unknown name `valeu`\nhelp: did you mean `value`?", fault.message)
        self.assertEqual(fault.severity, types.DiagnosticSeverity.Error)
        self.assertEqual(fault.related_information[0].location.uri, self.document("library.splash").uri)
        self.type_in(with_line("let a = )"))
        self.assertEqual(await self.faults(), [(")", "expected a value, found `)`")])
        self.type_in(with_line("if local_index() == 0 { barrier() }"))
        self.assertEqual([one.severity for one in await self.diagnostics()], [types.DiagnosticSeverity.Warning])
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document("main.splash")))
        self.assertEqual(await self.diagnostics(), [])

    async def test_count_utf16_units_with_any_line_ending(self) -> None:
        for start, ending in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            self.type_in(start + "let a = /* é😀 */ ]\nlet b = /* 😀😀 */ )\n".replace("\n", ending))
            self.assertEqual([text for text, _ in await self.faults()], ["]", ")"])

    async def test_take_changes_by_range(self) -> None:
        self.type_in('let a = "😀" let b = ]\r\nlet c = 1')
        change = types.TextDocumentContentChangePartial(types.Range(types.Position(0, 21), types.Position(0, 99)), "2")
        document = types.VersionedTextDocumentIdentifier(version=9, uri=self.document("main.splash").uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        self.assertEqual((await self.edits())[0].new_text, 'let a = "😀"\r\nlet b = 2\r\nlet c = 1\r\n')

    async def test_read_imports_from_the_editor_first(self) -> None:
        self.type_in(MAIN)
        self.type_in(LIBRARY.replace("x + x", "x + z"), "library.splash")
        self.assertEqual(await self.faults("library.splash"), [("z", "unknown name `z`")])
        self.assertEqual(await self.faults(), [("twice(local_index())", "library.splash:4: unknown name `z`")])
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document("library.splash")))
        self.assertEqual(await self.faults(), [])

    async def test_follow_imports_on_the_disk(self) -> None:
        self.type_in('import "late.splash"\n{ k: { main: fn() {} } }')
        self.assertEqual(await self.faults(), [('"late.splash"', 'there is no file "late.splash" to import')])
        self.save("included/late.splash", "let = 1")
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([]))
        [(text, message)] = await self.faults()
        self.assertEqual(text, '"late.splash"')
        self.assertIn("late.splash:1: expected a name", message)
        self.type_in("let a = 1", "late.splash")
        self.assertEqual(await self.faults(), [])

    async def test_check_a_library_through_importers_that_are_not_open(self) -> None:
        self.save("elsewhere/user.splash", MAIN.replace('"library', '"../library'))
        self.type_in(LIBRARY.replace("x + x", "x + true"), "library.splash")
        self.assertIn("x + true", [text for text, _ in await self.faults("library.splash")])


class Hover(Project):
    async def test_shows_each_inferred_type(self) -> None:
        for marked, wanted in [
            ("let d‸ot", "let dot: u32"),
            ("fn(‸value)", "value: f32 | f16"),
            ("twice(value‸)", "value: f32 | f16"),
            ("var ‸hit", "var hit: Hit"),
            ("hit.‸at", "at: vec3f"),
            ("hit.at.‸x", "x: f32"),
            ("for ‸turn", "turn: u32"),
            ("self.‸by", "by: shader.uniform(vec2f)"),
            ("config.‸rows", "rows: abstract integer = 2"),
            ("= ‸Hit(", "let Hit = struct { id: u32, at: vec3f }"),
            ("lib.‸ROWS", "let ROWS: abstract integer = 4\n\nRows in a \\*block\\*."),
            ("‸twice(local", "let twice = fn(x)\ntwice(x: u32) -> u32"),
            ("‸apply", "apply: fn(value)\napply(value: f32) -> f32\napply(value: f16) -> f16"),
            ("‸local_index", "local_index() -> u32"),
            ("// ‸here", None),
        ]:
            with self.subTest(marked):
                self.assertEqual(await self.hover(at(MAIN, marked)), wanted)
        self.assertIn("T = f32 | f16", await self.hover(at(MAIN, "+ ‸T(")))
        self.assertIn("dot(vec2f, vec2f) -> f32", await self.hover(at(MAIN, "(‸dot(self")))

    async def test_shows_a_librarys_types_as_its_importers_use_it(self) -> None:
        self.save("main.splash", MAIN)
        self.assertEqual(await self.hover(at(LIBRARY, "+ ‸x"), "library.splash"), "x: u32 | f32 | f16")
        found = await self.hover(at(LIBRARY, "‸twice"), "library.splash")
        self.assertEqual(found.splitlines()[1:], [f"twice(x: {kind}) -> {kind}" for kind in ("u32", "f32", "f16")])
        found = await self.hover(at(LIBRARY, "self.‸y"), "library.splash")
        self.assertEqual(found, "y: shader.buffer_rw(f32) | shader.buffer_rw(f16)\n\n\\[row\\]")

    async def test_works_in_code_that_is_broken_or_never_called(self) -> None:
        self.assertEqual(
            await self.hover(with_line("let a = ) \n            /* 😀 */ let b‸ = hit.at.xy")), "let b: vec2f"
        )
        self.assertEqual(await self.hover("let f = fn(a: vec3h, b) { let c = b\n let ‸d = a.zz }"), "let d: vec2h")
        self.assertEqual(await self.hover("let f = fn(a: vec3h, b) { let ‸c = b }"), "let c = b")


class Definition(Project):
    async def test_finds_each_kind_of_name(self) -> None:
        main, library = "main.splash", "library.splash"
        for marked, wanted in [
            ("twice(‸value)", [(main, 10, "value")]),
            ("Hit(‸dot", [(main, 11, "dot")]),
            ("(‸dot(self", []),
            ("ceil_div(‸turn", [(main, 13, "turn")]),
            ("‸twice(value", [(library, 4, "twice")]),
            ("k: ‸base", [(library, 5, "base")]),
            ("lib.‸ROWS", [(library, 2, "ROWS")]),
            ("‸lib.ROWS", [(library, 1, "")]),
            ('"lib‸rary', [(library, 1, "")]),
            ("self.‸by", [(main, 3, "by")]),
            ("‸workgroup_size", [(library, 6, "workgroup_size")]),
            ("hit.‸id", [(library, 3, "id")]),
            ("config.‸rows", [(main, 13, "rows")]),
        ]:
            with self.subTest(marked):
                self.assertEqual(await self.definitions(at(MAIN, marked)), wanted)
        self.assertEqual(await self.definitions(with_line("self.‸y[0] = value")), [(library, 7, "y")])
        [(name, _, text)] = await self.definitions(at(MAIN, "‸ceil_div"))
        self.assertEqual((name, text), ("prelude.splash", "ceil_div"))

    async def test_follows_shadowing(self) -> None:
        text = "let a = 1\nlet f = fn(a) {\nlet a = a + 1\n{ let a = 2 }\nreturn a }\nlet b = a"
        for marked, line in [("= ‸a +", 2), ("return ‸a", 3), ("b = ‸a", 1)]:
            self.assertEqual(await self.definitions(at(text, marked)), [("main.splash", line, "a")])

    async def test_lists_what_derived_objects_bind_late(self) -> None:
        self.save("main.splash", MAIN)
        self.assertEqual(
            await self.definitions(at(LIBRARY, "self.‸apply"), "library.splash"), [("main.splash", 10, "apply")]
        )
        found = await self.definitions(LIBRARY.replace("self.y[1]", "self.‸workgroup_size"), "library.splash")
        self.assertEqual(found, [("library.splash", 6, "workgroup_size"), ("main.splash", 9, "workgroup_size")])

    async def test_ends_in_cycles_and_long_chains(self) -> None:
        self.assertEqual(await self.definitions("let a = b{ f: self.‸g }\nlet b = a{ ..b, ..self.f }"), [])
        self.assertEqual(await self.definitions("let a = a" + ".b" * 100_000 + ".‸b"), [])


class Completion(Project):
    async def test_offers_what_is_in_scope(self) -> None:
        found = await self.completions(with_line("let a = h‸\nlet later = 1"))
        wanted = {"value", "dot", "hit", "extra", "twice", "lib", "ceil_div", "subgroup_add", "vec4h", "return", "self"}
        self.assertLessEqual(wanted, set(found))
        self.assertEqual(set(found) & {"turn", "later", "a", "config", "_add", "shader.buffer"}, set())
        self.assertEqual(found["tile_load"].detail, "tile_load(Type, view, row, column[, layer])")
        self.assertEqual(found["twice"].kind, types.CompletionItemKind.Function)

    async def test_works_in_half_typed_lines(self) -> None:
        wholes = {
            "self": {"workgroup_size", "y", "main", "by", "dtype", "apply"},
            "self.by": {"x", "y", "xy", "r", "g", "rg"},
            "hit": {"id", "at"},
            "lib": {"ROWS", "Hit", "twice", "base"},
        }
        lines = [
            "@",
            "let a = @",
            "let a = 1 + max(2, @",
            "let a = max(@, 2)",
            "let a = min(1,\n    max(@",
            "self.y[@",
            "self.y[@] =",
            "if @",
            "if @ {",
            "if dot > 0 { @",
            "if dot > 0 {\n                @",
            "let a = if @",
            "let a = if dot > 0 { @",
            "while (@",
            "for i in @",
            "for i in 0..@",
            "let a = @ + )",
            "let = 1\n            @",
            "return @",
        ]
        for whole, wanted in wholes.items():
            for line in lines:
                with self.subTest(whole=whole, line=line):
                    self.assertEqual(set(await self.completions(with_line(line.replace("@", f"{whole}.‸")))), wanted)

    async def test_works_before_the_braces_are_closed(self) -> None:
        found = await self.completions("{\n  k: {\n    n: 1\n    main: fn() {\n      let v = global_id()\n      v.‸")
        self.assertEqual(set(found) & set("xyzw"), set("xyz"))
        self.assertLessEqual({"buffer", "buffer_rw", "grid"}, set(await self.completions("{ k: {\n x: shader.b‸")))

    async def test_extends_a_swizzle(self) -> None:
        found = await self.completions(with_line("let a = hit.at.zy‸"))
        self.assertLessEqual({"zy", "zyx", "zyz"}, set(found))
        self.assertNotIn("zyw", found)
        self.assertEqual(await self.completions(with_line("let a = dot.‸")), {})

    async def test_offers_fields_to_override_and_those_of_derived_objects(self) -> None:
        found = await self.completions(MAIN.replace("..extra", "..extra\n        w‸"))
        self.assertLessEqual({"y", "by", "precise_math"}, set(found))
        self.assertEqual(set(await self.completions(with_line("let a = Hit{ ‸"))), {"id", "at"})
        self.type_in(MAIN)
        found = await self.completions(LIBRARY.replace("self.apply(self.y[1])", "self.‸"), "library.splash")
        self.assertLessEqual({"y", "apply", "by"}, set(found))

    async def test_offers_nothing_where_no_name_is_used(self) -> None:
        for line in ["// self.‸", "/* self.‸ */", 'print("self.‸")', "let a = 1.‸", "let a‸ = 1", "let ‸"]:
            with self.subTest(line):
                self.assertEqual(await self.completions(with_line(line)), {})


class Formatting(Editor):
    async def test_replaces_the_whole_text(self) -> None:
        self.assertTrue(self.capabilities.document_formatting_provider)
        self.assertEqual(await self.formatted("let a={\r\n\tb:1}//😀"), "let a = {\r\n    b: 1\r\n}  //😀\r\n")

    async def test_leaves_a_tidy_or_a_faulty_text(self) -> None:
        self.type_in(MAIN)
        self.assertEqual(await self.edits(), [])
        self.type_in("let  a = (")
        self.assertIsNone(await self.edits())
