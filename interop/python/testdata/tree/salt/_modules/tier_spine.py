__virtualname__ = "tier"


def __virtual__():
    if __grains__.get("tier") != "spine":
        return False, "this is no spine"
    return __virtualname__


def priority():
    return 4096


def reflects():
    return True
