__virtualname__ = "tier"


def __virtual__():
    if __grains__.get("tier") != "leaf":
        return False, "this is no leaf"
    return __virtualname__


def priority():
    return 32768
