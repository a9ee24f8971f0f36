"""Fills a folder with tokenizers and chat models, and prints what Hugging Face's libraries make of them."""

import json
import sys
from pathlib import Path
from typing import Any, Optional

import gguf_oracle
import jinja_oracle
import tokenizer_oracle
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from jinja2 import TemplateError
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONVERSATIONS = [
    [("user", "What is the capital of France?")],
    [("system", " Be brief.\n"), ("user", "你好 👍🏽 {{ 1 }}"), ("assistant", "12 345"), ("user", "\n\tcafe\u0301  ")],
    [("user", "Why?"), ("assistant", "<think>\nHm.\n</think>\n\nSo."), ("tool", '"ok"'), ("user", "")],
]


def real_model_folder() -> Optional[Path]:
    try:
        files = ["tokenizer.json", "tokenizer_config.json"]
        paths = [try_to_load_from_cache(REAL_MODEL, file) or hf_hub_download(REAL_MODEL, file) for file in files]
    except Exception as error:
        print(error, file=sys.stderr)
        return None
    return Path(paths[0]).parent


def record_chat(folder: Path) -> dict[str, Any]:
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    cases = []
    for conversation in CONVERSATIONS:
        messages = [{"role": role, "content": content} for role, content in conversation]
        try:
            text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
            cases.append({"messages": conversation, "text": text, "ids": ids})
        except TemplateError as error:
            cases.append({"messages": conversation, "refusal": str(error)})
    return {"folder": str(folder), "eos_token": tokenizer.eos_token, "cases": cases}


def main() -> None:
    root = Path(sys.argv[1])
    result: dict[str, Any] = {"tokenizers": {}, "chats": [], "templates": jinja_oracle.record()}
    trained = tokenizer_oracle.trained_tokenizers()
    for name, tokenizer in trained.items():
        (root / name).mkdir()
        tokenizer.save(str(root / name / "tokenizer.json"))
        result["tokenizers"][name] = tokenizer_oracle.record(tokenizer, root / name)

    for template, name in [
        ("headers", "llama3"),
        ("brackets", "llama2"),
        ("brackets", "mistral"),
        ("reasoning", "qwen"),
    ]:
        chat = PreTrainedTokenizerFast(tokenizer_object=trained[name], bos_token="<s>", eos_token="</s>")
        chat.chat_template = (Path(__file__).parent / "templates" / f"{template}.jinja").read_text()
        chat.save_pretrained(root / f"{name}-chat")
        result["chats"].append(record_chat(root / f"{name}-chat"))

    result["gguf"] = gguf_oracle.record(root)
    if real := real_model_folder():
        tokenizer = Tokenizer.from_file(str(real / "tokenizer.json"))
        result["gguf"]["smollm"] = gguf_oracle.converted(tokenizer, "smollm", root)
        result["real"] = {"tokenizer": tokenizer_oracle.record(tokenizer, real), "chat": record_chat(real)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
