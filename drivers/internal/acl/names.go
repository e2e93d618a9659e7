package acl

import "strings"

// The names that devices print for numbers.
const (
	protocols = " icmp=1 igmp=2 ipinip=4 tcp=6 udp=17 rsvp=46 gre=47 esp=50 ahp=51 icmpv6=58 eigrp=88 ospf=89 nos=94 pim=103 pcp=108 vrrp=112 " +
		"sctp=132 "
	ports = " tcpmux=1 echo=7 discard=9 systat=11 daytime=13 qotd=17 chargen=19 ftp-data=20 ftp=21 ssh=22 telnet=23 smtp=25 time=37 " +
		"nameserver=42 whois=43 tacacs=49 domain=53 bootps=67 bootpc=68 tftp=69 gopher=70 finger=79 http=80 www=80 kerberos=88 " +
		"hostname=101 pop2=109 pop3=110 sunrpc=111 ident=113 nntp=119 ntp=123 netbios-ns=137 netbios-dgm=138 netbios-ss=139 " +
		"netbios-ssn=139 imap=143 snmp=161 snmptrap=162 xdmcp=177 bgp=179 irc=194 dnsix=195 imap3=220 ptp-event=319 ptp-general=320 " +
		"ldap=389 svrloc=427 mobile-ip=434 https=443 microsoft-ds=445 kpasswd=464 pim-auto-rp=496 isakmp=500 biff=512 exec=512 login=513 " +
		"who=513 cmd=514 syslog=514 lpd=515 talk=517 rip=520 uucp=540 klogin=543 kshell=544 dhcpv6-client=546 dhcpv6-server=547 rtsp=554 " +
		"nntps=563 submission=587 asf-rmcp=623 ipp=631 ldaps=636 msdp=639 ldp=646 kerberos-adm=749 netconf-ssh=830 iscsi=860 rsync=873 " +
		"ftps-data=989 ftps=990 imaps=993 pop3s=995 openvpn=1194 ms-sql-s=1433 ms-sql-m=1434 l2tp=1701 pptp=1723 radius=1812 " +
		"radius-acct=1813 nfs=2049 gtp-c=2123 gtp-u=2152 gtp-prime=3386 lsp-ping=3503 bfd=3784 bfd-echo=3785 mlag=4432 non500-isakmp=4500 " +
		"nat=4532 multihop-bfd=4784 vxlan=4789 sip=5060 micro-bfd=6784 lanz=50001 mlag-arp-sync=50002 cvx=50003 cvx-cluster=50004 "
	icmpTypes = " echo-reply=0 unreachable=3 net-unreachable=3,0 host-unreachable=3,1 protocol-unreachable=3,2 port-unreachable=3,3 " +
		"packet-too-big=3,4 administratively-prohibited=3,13 source-quench=4 redirect=5 echo=8 router-advertisement=9 " +
		"router-solicitation=10 time-exceeded=11 ttl-exceeded=11,0 parameter-problem=12 timestamp-request=13 timestamp-reply=14 " +
		"information-request=15 information-reply=16 mask-request=17 mask-reply=18 traceroute=30 "
	codePoints = " default=0 cs0=0 cs1=8 cs2=16 cs3=24 cs4=32 cs5=40 cs6=48 cs7=56 af11=10 af12=12 af13=14 af21=18 af22=20 af23=22 af31=26 af32=28 " +
		"af33=30 af41=34 af42=36 af43=38 ef=46 "
)

// numberOf returns the number of a name in one of the tables above, or "".
func numberOf(table, name string) string {
	_, rest, _ := strings.Cut(table, " "+name+"=")
	number, _, _ := strings.Cut(rest, " ")
	return number
}
