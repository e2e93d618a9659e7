def run():
    return f"interface Loopback{context['number']}\n   ip address {__pillar__['ipam']['loopback']}/32\n"  # noqa: F821
