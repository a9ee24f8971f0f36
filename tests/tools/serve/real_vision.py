"""SmolVLM on its real weights, against transformers."""

import base64
import io
import os
import unittest
from pathlib import Path

from harness import HubTest

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def drawing(colour, words, size):
    from PIL import Image, ImageDraw

    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((30, 30, 230, 230), fill=colour)
    pen.text((260, 90), words, fill="black", font_size=72)
    return image


@unittest.skipIf(os.environ.get("HF_HUB_OFFLINE"), "HF_HUB_OFFLINE forbids downloading the real model")
class RealVision(HubTest):
    def check(self, turns, tokens, low, precision):
        """A turn is a picture or None, a question, and a word that its reply must have."""
        import huggingface_hub
        import torch
        import transformers

        processor = transformers.AutoProcessor.from_pretrained(MODEL)
        model = transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32)
        folder = Path(huggingface_hub.hf_hub_download(MODEL, "config.json")).parent
        create = self.start(f"m={folder}", f"--precision={precision}").client().chat.completions.create
        ours, theirs, images = [], [], []
        for image, question, word in turns:
            ours.append({"role": "user", "content": [{"type": "text", "text": question}]})
            theirs.append({"role": "user", "content": [{"type": "text", "text": question}]})
            if image:
                image.save(file := io.BytesIO(), "PNG")
                url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
                detail = "low" if low else "high"
                ours[-1]["content"].insert(0, {"type": "image_url", "image_url": {"url": url, "detail": detail}})
                theirs[-1]["content"].insert(0, {"type": "image"})
                images.append(image)
            prompt = processor.apply_chat_template(theirs, add_generation_prompt=True)
            inputs = processor(text=prompt, images=images, do_image_splitting=not low, return_tensors="pt")
            made = model.generate(**inputs, max_new_tokens=tokens, output_logits=True, return_dict_in_generate=True)
            length = inputs.input_ids.shape[1]
            reply = processor.decode(made.sequences[0, length:], skip_special_tokens=True)
            self.assertIn(word, reply.lower())

            answer = create(model="m", messages=ours, max_tokens=tokens, logprobs=True, timeout=3600)
            self.assertEqual((answer.choices[0].message.content, answer.usage.prompt_tokens), (reply, length))
            for token, logits in zip(answer.choices[0].logprobs.content, made.logits):
                expected = float(logits[0].log_softmax(0).max())
                self.assertAlmostEqual(token.logprob, expected, delta=1e-3 if precision == "f32" else 5e-2)
            for messages in (ours, theirs):
                messages.append({"role": "assistant", "content": [{"type": "text", "text": reply}]})
