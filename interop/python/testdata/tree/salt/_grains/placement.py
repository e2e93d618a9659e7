__proxyenabled__ = ["napalm"]


def placement():
    number = int(__opts__["id"].removeprefix("sw"))
    return {"tier": "spine" if number == 1 else "leaf", "rack": {"row": number, "units": [number, 42]}}


def tenants():
    return {"tenants": sorted(__pillar__["vlans"])}
