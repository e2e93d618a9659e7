__virtualname__ = "greeting"


def __virtual__():
    return __virtualname__


def ext_pillar(minion_id, pillar, *words):
    return {"greeting": " ".join([*words, pillar.get("ipam", {}).get("loopback", "")])}
