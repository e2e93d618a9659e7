#!py


def run():
    names = ["vlans", "uplinks", "loopback"]
    if "tier.reflects" in __salt__:
        names.append("spine")
    return {"base": {__grains__["id"]: names}}
