"""Describes the uplinks, through a template that calls back."""

import salt.utils.napalm
from salt.exceptions import CommandExecutionError


def described(name, ports):
    seen = []

    def describe(port, peer):
        seen.append(port)
        return __utils__["naming.label"]("to", peer, __salt__["grains.get"]("tier"))

    text = __salt__["file.apply_template_on_contents"](
        contents=__salt__["cp.get_file_str"]("salt://uplinks.jinja"),
        template="jinja",
        context={"ports": ports, "describe": describe},
        defaults=None,
        saltenv=__env__,  # noqa: F821
    )
    if seen != list(ports):
        raise CommandExecutionError(f"the template has described {seen}")
    loaded = __salt__["net.load_config"](text=text, test=__opts__["test"])
    return salt.utils.napalm.loaded_ret(salt.utils.napalm.default_ret(name), loaded, __opts__["test"], False)


def refused(name):
    raise CommandExecutionError("not today")


def through(name, text):
    return __states__["netconfig.managed"](name=name, template_name="salt://line.jinja", line=text)
