"""A stand-in for a chat endpoint on loopback, and a tiny vision-language model."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from flaplab.cards import write_card
from flaplab.chat.card import chat_card
from flaplab.chat.settings import Chat


class Call(NamedTuple):
    headers: dict
    body: dict

    @property
    def texts(self):
        return [part["text"] for part in self.body["messages"][0]["content"] if "text" in part]

    @property
    def prompt(self):
        return self.texts[-1]

    @property
    def picture(self):
        url = self.body["messages"][0]["content"][-2]["image_url"]["url"]
        return np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))


class Raw(NamedTuple):
    """A reply that is not a completion."""

    status: int
    body: object = ""
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason}
    choice["message"] = {"role": "assistant", "content": content, **message}
    return Raw(200, {"model": "mock-2027-01", "choices": [choice]})


def sensible(call):
    """Clicks down the diagonal, rates by brightness, and always guesses a dog."""
    if "click next" in call.prompt:
        place = 5 + 10 * call.prompt.partition("so far:")[2].partition("Where")[0].count("(")
        return f"({place}, {place})"
    if "Rate this" in call.prompt:
        light = call.picture.mean() / 255
        return json.dumps({"likelihood": light, "box": [10, 10, 20 + 40 * light, 50]})
    return "Probably a dog."


class MockEndpoint(ThreadingHTTPServer):
    """`reply` makes text or a `Raw` of each `Call`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls, self.reply = [], sensible

    def card(self, name="mock", **settings):
        return chat_card(name, Chat(model="mock-1", endpoint=self.url, **settings))

    def install(self, database, name="mock", **settings):
        database.settings.models_folder.mkdir(parents=True, exist_ok=True)
        write_card(self.card(name, **settings), database.settings.models_folder)
        return name

    def handle_error(self, request, client_address):
        """A client that has timed out is no longer there to be answered."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call({name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        reply = self.server.reply(call)
        status, body, headers = completion(reply) if isinstance(reply, str) else reply
        kind = "text/html" if isinstance(body, str) else "application/json"
        self.send_response(status)
        for header in (("content-type", kind), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr("models.chat.endpoint.FIRST_WAIT_SECONDS", 0.001)
    with MockEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def save_tiny_vlm(folder):
    """Random weights, in the form of SmolVLM. It says made-up words."""
    import torch
    import transformers as t
    from tokenizers import Tokenizer, pre_tokenizers
    from tokenizers.models import WordLevel

    marks = ["<image>", "<fake_token_around_image>", "<end_of_utterance>", "<global-img>"]
    words = ["?", *marks, *(f"word{number}" for number in range(123))]
    tokenizer = Tokenizer(WordLevel({word: n for n, word in enumerate(words)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    side = {"longest_edge": 32}
    t.Idefics3Processor(
        t.Idefics3ImageProcessor(size=side, max_image_size=side),
        t.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="?"),
        image_seq_len=4,
        chat_template="{% for p in messages[0].content %}{{ p.text or '<image>' }} {% endfor %}",
    ).save_pretrained(folder)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = t.Idefics3Config(
        vision_config=sizes | {"image_size": 32, "patch_size": 8},
        text_config=sizes | {"model_type": "llama", "vocab_size": 128, "pad_token_id": 0},
        image_token_id=1,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    t.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return folder
