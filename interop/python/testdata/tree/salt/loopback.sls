#!py


def run():
    return {
        __sls__: {
            "netconfig.managed": [
                {"template_name": "salt://loopback.py"},
                {"template_engine": "py"},
                {"context": {"number": 0}},
                {"require": [{"uplinks": "uplinks"}]},
            ]
        }
    }
