//! Logs what WASI offers a plugin.

use davit_sdk::{log, prelude::*};
use wasip2::{
    cli::{environment, stdout},
    filesystem::preopens,
    sockets::{
        instance_network::instance_network, ip_name_lookup, network::IpAddressFamily, tcp_create_socket,
        udp_create_socket,
    },
};

davit_sdk::plugin!(describe);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    Ok(Plugin::new().controller(Controller::new("look", look).startup_key("start")))
}

fn look(_: &NoSettings, _: &Key) -> Result<Action> {
    let offered = [
        ("variables", !environment::get_environment().is_empty()),
        ("arguments", !environment::get_arguments().is_empty()),
        ("folders", !preopens::get_directories().is_empty()),
        ("tcp", tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).is_ok()),
        ("udp", udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).is_ok()),
        ("names", ip_name_lookup::resolve_addresses(&instance_network(), "localhost").is_ok()),
    ];
    log::info(format!("offered: {:?}", Vec::from_iter(offered.iter().filter(|(_, is)| *is).map(|(what, _)| what))));
    stdout::get_stdout().blocking_write_and_flush(b"printed \x1b[2J here\n")?;
    Ok(Done)
}
