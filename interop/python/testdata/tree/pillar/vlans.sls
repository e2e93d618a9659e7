#!py


def run():
    number = int(__grains__["id"].removeprefix("sw"))
    return {"vlans": {100 * number + i: {"name": f"tenant {i}"} for i in (2, 1)}, "from": (__sls__, __env__)}
