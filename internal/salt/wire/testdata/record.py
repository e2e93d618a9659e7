"""Records Salt's own encodings in salt.json: .tools/salt/bin/python record.py

The keys are made for these tests, and protect nothing.
"""
import datetime
import json
import pathlib
import tempfile

import salt.crypt
import salt.payload
import salt.serializers.msgpack
import salt.utils.crypt
import salt.version

VALUES = [
    None, True, False, 1.5, -0.0, "", "Zürich", b"\xff\x00",
    0, 127, 128, 255, 256, 65535, 65536, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**64 - 1, 2**64,
    -1, -32, -33, -128, -129, -32768, -32769, -(2**31), -(2**31) - 1, -(2**63),
    "x" * 31, "x" * 32, "x" * 255, "x" * 256,
    [], [0] * 15, [0] * 16, {}, dict.fromkeys(range(15)), dict.fromkeys(range(16)),
    {"z": 1, "a": {20: "voice", 10: "users"}, None: [True], 1.5: {}},
    datetime.datetime(2024, 2, 29, 1, 2, 3), datetime.datetime(2024, 2, 29, 1, 2, 3, 450),
]


def encoding(value):
    packed = salt.payload.dumps(value, use_bin_type=isinstance(value, bytes))
    read = salt.payload.loads(packed)
    is_time = isinstance(read, datetime.datetime)
    # A master checks a signature against the second, which has shorter forms of text.
    signed = b"" if is_time else salt.serializers.msgpack.serialize(read)
    return {"sent": packed.hex(), "signed": signed.hex(), "repr": repr(str(read) if is_time else read)}


def key_pair():
    with tempfile.TemporaryDirectory() as folder:
        private = pathlib.Path(salt.crypt.gen_keys(folder, "minion", 2048))
        public = private.with_suffix(".pub")
        key = salt.crypt.PrivateKey(str(private))
        token, numbers = key.encrypt(b"salt"), key.key.private_numbers()
        n = numbers.public_numbers.n
        return {
            "private": private.read_text(),
            "public": public.read_text(),
            "finger": salt.utils.crypt.pem_finger(str(public), sum_type="sha256"),
            "token": token.hex(),
            "mirrored": pow(int.from_bytes(token, "big"), numbers.public_numbers.e, n) % 2 == 1,
        }


keys = {}
while len(keys) < 2:
    pair = key_pair()
    keys[pair["mirrored"]] = pair

secret = salt.crypt.Crypticle.generate_key_string()
crypticle = salt.crypt.Crypticle({}, secret)
sealed = [
    {"text": "x" * length, "nonce": nonce, "hex": crypticle.dumps("x" * length, nonce=nonce or None).hex()}
    for length in (0, 6, 7, 8)
    for nonce in ("", "0123456789abcdef" * 2)
]
recorded = {
    "salt": salt.version.__version__,
    "values": [encoding(value) for value in VALUES],
    "keys": list(keys.values()),
    "secret": secret,
    "sealed": sealed,
}
pathlib.Path(__file__).with_name("salt.json").write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n")
