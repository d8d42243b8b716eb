# Every setting of lurker, at its default. Copy this file to ~/.config/lurker/config.yaml, or name it with
# --config. A variable such as LURKER_LOG_LEVEL overrides the file, and a flag overrides both.

# Where accounts and history are kept. Unless it is set, it follows XDG_DATA_HOME.
#data_dir: ~/.local/share/lurker

# The address of the HTTP server. To serve other machines, put it behind TLS.
listen: 127.0.0.1:8015

# The address at which users reach this server, such as https://irc.example.org. PUBLIC_BASE_URL sets it too.
public_base_url: ""

# Where IRC clients attach: irc://127.0.0.1:6667, or ircs://:6697 for TLS. Empty for nowhere.
irc_listen: ""

# A certificate chain and its key, as PEM files. They are read again when they change. With them, ircs:// uses
# this certificate, and the HTTP server speaks HTTPS unless it is behind one of trusted_proxies.
tls_cert: ""
tls_key: ""

# The reverse proxies whose X-Forwarded-For and X-Forwarded-Proto are believed, such as [127.0.0.1, 10.0.0.0/8].
trusted_proxies: []

# debug, info, warn or error. No level logs a secret or what anybody said.
log_level: info

# The least time between two connections to one IRC host, over all users.
dial_interval: 1s

# A connection that is silent for this long gets a PING, and is given up after as long again.
ping_interval: 60s

# Whether hosts that ordinary users enter may be private or loopback addresses. An admin's always may.
allow_private_hosts: false
