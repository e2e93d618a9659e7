#!py


def run():
    own = {name: ["ports"] for name in ("sw1", "sw2")}
    return {"base": {"*": ["proxy", "vlans", "acl"], **own}}
