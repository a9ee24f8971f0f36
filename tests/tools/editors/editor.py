"""A test case that plays an editor, through the client of pygls."""

from __future__ import annotations

import asyncio
import os
import tempfile
import unittest
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

CURSOR = "‸"
SECONDS_ALLOWED = 120


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def text_in(text: str, span: types.Range) -> str:
    line = text.splitlines()[span.start.line].encode("utf-16-le")
    return line[2 * span.start.character : 2 * span.end.character].decode("utf-16-le")


class Editor(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        asyncio.get_running_loop().set_debug(False)
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="spate é #%20")))
        self.texts: dict[str, str] = {}
        self.version = 0
        self.published: dict[str, list[types.Diagnostic]] = {}
        self.client = LanguageClient("tests", "1")
        self.client.report_server_error = lambda error, _source: self.fail(error)

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def take(params: types.PublishDiagnosticsParams) -> None:
            self.published[params.uri] = list(params.diagnostics)

        await self.client.start_io(os.environ["SPATE_PROGRAM"], "lsp", "-I", str(self.root / "included"))
        wishes = types.InitializeParams(types.ClientCapabilities(), root_uri=self.root.as_uri())
        self.capabilities = (await self.client.initialize_async(wishes)).capabilities
        self.client.initialized(types.InitializedParams())

    async def asyncTearDown(self) -> None:
        await asyncio.wait_for(self.client.shutdown_async(None), SECONDS_ALLOWED)
        self.client.exit(None)
        await self.client.stop()

    def document(self, name: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier((self.root / name).as_uri())

    def save(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def type_in(self, marked: str, name: str = "main.splash") -> types.Position:
        """Opens or changes a document, and saves nothing. Gives the place of the cursor's mark."""
        uri, text = self.document(name).uri, marked.replace(CURSOR, "")
        self.version += 1
        if name in self.texts:
            identifier = types.VersionedTextDocumentIdentifier(version=self.version, uri=uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))
        else:
            item = types.TextDocumentItem(uri, "splash", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        before = marked.partition(CURSOR)[0].split("\n")
        return types.Position(len(before) - 1, units(before[-1]))

    async def diagnostics(self, name: str = "main.splash") -> list[types.Diagnostic]:
        await self.edits(name)  # The server publishes before it answers.
        return self.published[self.document(name).uri]

    async def faults(self, name: str = "main.splash") -> list[tuple[str, str]]:
        """The text under each diagnostic, and the first line of its message."""
        found = await self.diagnostics(name)
        return [(text_in(self.texts[name], one.range), one.message.splitlines()[0]) for one in found]

    async def hover(self, marked: str, name: str = "main.splash") -> str | None:
        place = types.HoverParams(self.document(name), self.type_in(marked, name))
        found = await self.client.text_document_hover_async(place)
        return found and found.contents.value.replace("```splash\n", "").replace("\n```", "")

    async def definitions(self, marked: str, name: str = "main.splash") -> list[tuple[str, int, str]]:
        """The file, the line from 1, and the text of each."""
        place = types.DefinitionParams(self.document(name), self.type_in(marked, name))
        found = []
        for location in await self.client.text_document_definition_async(place):
            path = Path(to_fs_path(location.uri))
            text = self.texts.get(path.name) or path.read_text(encoding="utf-8")
            found.append((path.name, location.range.start.line + 1, text_in(text, location.range)))
        return found

    async def completions(self, marked: str, name: str = "main.splash") -> dict[str, types.CompletionItem]:
        place = types.CompletionParams(self.document(name), self.type_in(marked, name))
        return {item.label: item for item in (await self.client.text_document_completion_async(place)).items}

    async def edits(self, name: str = "main.splash") -> list[types.TextEdit] | None:
        wishes = types.DocumentFormattingParams(self.document(name), types.FormattingOptions(2, insert_spaces=False))
        found = await self.client.text_document_formatting_async(wishes)
        return None if found is None else list(found)

    async def formatted(self, text: str) -> str:
        self.type_in(text)
        document = TextDocument(self.document("main.splash").uri, text)
        for edit in reversed(await self.edits() or []):
            document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        return document.source
