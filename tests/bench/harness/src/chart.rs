//! Memory and CPU as bars, in SVG. Each panel has its own scale.

use crate::{
    report::{CPU, MEMORY, Table, figure},
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS},
};

const SUBJECTS: [(&str, &str); 3] = [(DAVIT, "#0b6e99"), (CONTROLLER_RUNTIME, "#9aa5b1"), (KUBE_RS, "#c9b79c")];
const LINE: usize = 18;
const LONGEST_BAR: f64 = 190.0;

pub fn draw(tables: &[Table]) -> String {
    let (mut body, mut y) = (String::new(), LINE);
    for table in tables.iter().filter(|table| table.median(KUBE_RS, MEMORY).is_some()) {
        y += LINE / 2;
        body += &format!("<text x='10' y='{y}' font-weight='bold'>{}</text>\n", table.workload.name);
        for (subject, colour) in SUBJECTS.iter().filter(|(subject, _)| table.median(subject, MEMORY).is_some()) {
            body += &format!("<text x='220' y='{y}' text-anchor='end'>{subject}</text>\n");
            for (x, metric, unit) in [(230.0, MEMORY, "MiB"), (500.0, CPU, "s CPU")] {
                let most = SUBJECTS.iter().filter_map(|(other, _)| table.median(other, metric)).fold(0.0, f64::max);
                let value = table.median(subject, metric).unwrap_or_default();
                let (width, top) = (LONGEST_BAR * value / most, y - 11);
                body += &format!("<rect x='{x}' y='{top}' width='{width:.1}' height='14' fill='{colour}'/>");
                body += &format!("<text x='{:.0}' y='{y}'>{} {unit}</text>\n", x + width + 5.0, figure(value));
            }
            y += LINE;
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='{y}' font-family='sans-serif' font-size='12'>\n\
         <title>Peak memory and CPU time of each workload; shorter is better</title>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n"
    )
}
