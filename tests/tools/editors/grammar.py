"""The TextMate grammar, run by the engine of the editor babi."""

from __future__ import annotations

import shutil
from pathlib import Path

from babi.highlight import Grammars, highlight_line
from editor import Editor
from lsprotocol import types

ROOT = Path(__file__).resolve().parents[3]


class Grammar(Editor):
    def scopes(self, text: str) -> list[tuple[str, str]]:
        """Each piece of the text but white space, with its innermost scope less the language's name."""
        shutil.copy(ROOT / "tools/editors/splash.tmLanguage.json", self.root / "source.splash.json")
        compiler = Grammars(str(self.root)).compiler_for_file("kernel.splash", "")
        state, found = compiler.root_state, []
        for number, line in enumerate(text.splitlines()):
            state, regions = highlight_line(compiler, state, line + "\n", first_line=number == 0)
            pieces = [(line[region.start : region.end].strip(), region.scope[-1]) for region in regions]
            found += [(piece, scope.removesuffix(".splash")) for piece, scope in pieces if piece]
        return found

    def expect(self, text: str, wanted: dict[str, str]) -> None:
        found = dict(self.scopes(text))
        self.assertEqual({piece: found.get(piece) for piece in wanted}, wanted)

    async def test_scopes_numbers_whole(self) -> None:
        numbers = ["7", "0xFFu", "1_000", "7.0", "7.", ".5", "1e-3", "1.5E+2", "7u", "7i", "7f", "1.5h"]
        self.assertEqual(self.scopes(" ".join(numbers)), [(number, "constant.numeric") for number in numbers])
        self.expect("0..4 x2", {"0": "constant.numeric", "..": "keyword.operator.range", "x2": "variable.other"})

    async def test_ends_comments_and_strings(self) -> None:
        found = self.scopes('/* let\n"*/ a "\\"// \\q" b // "c\n"open\nd')
        self.assertEqual([piece for piece, scope in found if scope == "variable.other"], ["a", "b", "d"])
        self.assertIn(("\\q", "invalid.illegal.escape"), found)

    async def test_tells_keywords_by_their_place(self) -> None:
        control, member = "keyword.control", "variable.other.member"
        self.expect("unroll for i in a {}", {"unroll": control, "for": control, "in": control})
        self.expect("{ loop: self.if }", {"loop": member, "if": member, "self": "variable.language"})
        self.expect("unroll + import + größe", dict.fromkeys(["unroll", "import", "größe"], "variable.other"))
        self.expect('import "a" as b', dict.fromkeys(["import", "as"], "keyword.control.import"))
        self.expect("let f = fn() { g(x.h()) } m: fn", dict.fromkeys("fghm", "entity.name.function"))

    async def test_knows_the_compilers_types_and_keywords(self) -> None:
        items = (await self.completions("let a = ‸")).values()
        kinds = types.CompletionItemKind
        names = {item.label for item in items if item.kind == kinds.Struct} - {"struct"}
        keywords = {item.label for item in items if item.kind == kinds.Keyword} - {"import", "unroll"}
        self.assertLessEqual({"vec3bf16", "elif"}, names | keywords)
        self.expect(" ".join(names), dict.fromkeys(names, "support.type"))
        self.assertNotIn("variable.other", [scope for _, scope in self.scopes("\n".join(keywords))])

    async def test_leaves_only_brackets_of_the_library_unscoped(self) -> None:
        found = self.scopes("\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("kernels/*/*.splash")))
        self.assertEqual(set("".join(piece for piece, scope in found if scope == "source")), set("()[]{} "))
