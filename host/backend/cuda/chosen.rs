//! Edits a kernel so that each team looks its number up in a list, which is a second parameter.

const LOOK_UP: &str = "{ .reg .b64 list; .reg .b32 team; ld.param.b64 list, [chosen_teams]; \
    cvta.to.global.u64 list, list; mov.u32 team, %ctaid.x; mad.wide.u32 list, team, 4, list; \
    ld.global.nc.b32 team, [list];";

/// The count of teams becomes one from whose other end a team has the same number.
pub fn with_chosen_teams(ptx: &str) -> String {
    let mut follows_entry = false;
    let edited = |line: &str| {
        let is_parameter = std::mem::replace(&mut follows_entry, line.contains(".entry "));
        let target = |source: &str| {
            let operands = line.trim().strip_prefix("mov.u32")?;
            Some(operands.strip_suffix(source)?.trim())
        };
        if is_parameter {
            format!("{line},\n\t.param .u64 chosen_teams\n")
        } else if let Some(register) = target(", %ctaid.x;") {
            format!("\t{LOOK_UP} mov.u32 {register}, team; }}\n")
        } else if let Some(register) = target(", %nctaid.x;") {
            format!("\t{LOOK_UP} mad.lo.u32 {register}, team, 2, 1; }}\n")
        } else {
            format!("{line}\n")
        }
    };
    ptx.lines().map(edited).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_takes_its_number_from_the_list() {
        let kernel = ".visible .entry update(\n\t.param .align 8 .b8 update_param_0[8]\n)\n{\n\
            \tmov.u32 \t%r1, %ctaid.x;\n\tmov.u32 \t%r2, %nctaid.x;\n\tmov.u32 %r3, %nctaid.z;\n}\n";
        let edited = with_chosen_teams(kernel);
        assert!(edited.contains("update_param_0[8],\n\t.param .u64 chosen_teams\n)"));
        assert!(edited.contains("[list]; mov.u32 %r1, team; }"));
        assert!(edited.contains("[list]; mad.lo.u32 %r2, team, 2, 1; }"));
        assert!(edited.contains("%r3, %nctaid.z;") && !edited.contains("%nctaid.x"));
    }
}
