#!py|yaml


def run():
    return "uplinks:\n" + "".join(f"  Ethernet{port}: {{peer: {grains['id']}-peer{port}}}\n" for port in (1, 2))
