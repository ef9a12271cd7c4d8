% Atoms, strings and output.

atom_concat(A, B, Whole) :-
    (   nonvar(A), nonvar(B) -> atomic_list_concat([A, B], Joined), '$same_text'(Joined, Whole)
    ;   '$split'(atom, A, B, Whole)
    ).
string_concat(A, B, Whole) :-
    (   nonvar(A), nonvar(B) -> '$concat_strings'([A, B], Joined), '$same_text'(Joined, Whole)
    ;   '$split'(string, A, B, Whole)
    ).
text_concat(A, B, Whole) :-
    ( ( string(A) ; string(B) ; string(Whole) ) -> string_concat(A, B, Whole) ; atom_concat(A, B, Whole) ).

'$same_text'(Text, Other) :- ( var(Other) -> Other = Text ; atom_string(Text, String), atom_string(Other, String) ).

'$split'(Form, A, B, Whole) :-
    (   nonvar(B) -> '$sub'(Form, Whole, Length, _, 0, B), '$sub'(Form, Whole, 0, Length, _, A)
    ;   '$sub'(Form, Whole, 0, Length, _, A), '$sub'(Form, Whole, Length, _, 0, B)
    ).

sub_atom(Text, Before, Length, After, Part) :- '$sub'(atom, Text, Before, Length, After, Part).
sub_string(Text, Before, Length, After, Part) :- '$sub'(string, Text, Before, Length, After, Part).

'$sub'(Form, Text, Before, Length, After, Part) :-
    atom_length(Text, Total),
    (   nonvar(Part)
    ->  atom_length(Part, Length), '$occurrences'(Text, Part, Starts),
        ( nonvar(After) -> Before is Total - Length - After ; true ),
        ( nonvar(Before) -> memberchk(Before, Starts) ; member(Before, Starts) )
    ;   ( nonvar(Length), nonvar(After) -> Before is Total - Length - After ; true ),
        between(0, Total, Before),
        Room is Total - Before,
        ( nonvar(After) -> Length is Room - After ; true ),
        between(0, Room, Length),
        '$sub_text'(Form, Text, Before, Length, Part)
    ),
    After is Total - Before - Length.

string_code(Index, Text, Code) :- Before is Index - 1, sub_atom(Text, Before, 1, _, Char), char_code(Char, Code).
atomics_to_string(Parts, String) :- '$concat_strings'(Parts, String).
concat_atom(Parts, Atom) :- atomic_list_concat(Parts, Atom).
concat_atom(Parts, Separator, Atom) :- atomic_list_concat(Parts, Separator, Atom).

atom_to_term(Text, Term, Bindings) :- '$parse'(Text, Term, Bindings).
term_to_atom(Term, Text) :- ( var(Text) -> format(atom(Text), "~W", [Term, [quoted(true)]]) ; '$parse'(Text, Term, _) ).
term_string(Term, Text) :-
    ( var(Text) -> format(string(Text), "~W", [Term, [quoted(true)]]) ; '$parse'(Text, Term, _) ).
read_term_from_atom(Text, Term, _) :- '$parse'(Text, Term, _).

normalize_space(Sink, Text) :-
    split_string(Text, " \t\n\r", " \t\n\r", Words), atomic_list_concat(Words, ' ', Normal),
    format(Sink, "~w", [Normal]).

char_type(Char, Type) :- ( var(Char) -> '$any_character'(Char, _) ; true ), '$char_type'(Type, Char, =).
code_type(Code, Type) :- ( var(Code) -> '$any_character'(_, Code) ; true ), '$char_type'(Type, Code, char_code).
'$any_character'(Char, Code) :- between(0, 255, Code), char_code(Char, Code).

'$char_type'(Type, Given, Convert) :-
    '$as_char'(Given, Char),
    (   var(Type) -> instantiation_error(Type)
    ;   Type = digit(Weight) -> '$is_character'(Char, digit), atom_number(Char, Weight)
    ;   Type = xdigit(Weight) -> downcase_atom(Char, Digit), sub_atom('0123456789abcdef', Weight, 1, _, Digit)
    ;   Type = to_lower(Other) -> '$converts'(downcase_atom, upcase_atom, Char, Other, Convert)
    ;   Type = to_upper(Other) -> '$converts'(upcase_atom, downcase_atom, Char, Other, Convert)
    ;   Type = upper(Other) -> '$is_character'(Char, upper), downcase_atom(Char, Case), call(Convert, Case, Other)
    ;   Type = lower(Other) -> '$is_character'(Char, lower), upcase_atom(Char, Case), call(Convert, Case, Other)
    ;   '$is_character'(Char, Type)
    ).
'$as_char'(Given, Char) :- ( integer(Given) -> char_code(Char, Given) ; atom_string(Char, Given) ).

% Char is what Other becomes. A missing Other is found by the opposite conversion.
'$converts'(Forth, Back, Char, Other, Convert) :-
    (   var(Other) -> call(Back, Char, Case), call(Convert, Case, Other)
    ;   '$as_char'(Other, Case), call(Forth, Case, Char)
    ).

% Output

writeln(Term) :- write(Term), nl.
writeln(Stream, Term) :- write(Stream, Term), nl(Stream).
print(Term) :- writeq(Term).
print(Stream, Term) :- writeq(Stream, Term).
write_canonical(Term) :-
    \+ \+ ( '$name_variables'(Term), write_term(Term, [quoted(true), ignore_ops(true), numbervars(true)]) ).
put(Code) :- format("~c", [Code]).
ttyflush :- flush_output.
ansi_format(_, Template, Arguments) :- format(Template, Arguments).
put_char(Char) :- format("~a", [Char]).
put_char(Stream, Char) :- format(Stream, "~a", [Char]).
tab(Count) :- tab(current_output, Count).
tab(Stream, Count) :- Spaces is Count, forall(between(1, Spaces, _), write(Stream, ' ')).

print_message(Kind, Message) :-
    (   \+ memberchk(Kind, [error, warning]) -> true
    ;   Message = format(Template, Arguments) -> format(user_error, Template, Arguments), nl(user_error)
    ;   format(user_error, "~w: ~q~n", [Kind, Message])
    ).
debug(_, _, _).
debug(_).
nodebug(_).

format(Sink, Template, Arguments) :-
    ( compound(Sink) -> with_output_to(Sink, format(Template, Arguments)) ; '$format'(Sink, Template, Arguments) ).

with_output_to(Sink, Goal) :-
    setup_call_cleanup('$begin_capture', once(Goal), '$end_capture'(Text)),
    (   Sink = string(Found) -> Found = Text
    ;   Sink = atom(Found) -> atom_string(Atom, Text), Found = Atom
    ;   Sink = codes(Found) -> string_codes(Text, Found)
    ;   Sink = codes(Found, Tail) -> string_codes(Text, Codes), append(Codes, Tail, Found)
    ;   Sink = chars(Found) -> string_chars(Text, Found)
    ;   domain_error(output_sink, Sink)
    ).

'$name_variables'(Term) :- term_singletons(Term, Singletons), maplist(=('$VAR'('_')), Singletons), numbervars(Term).

portray_clause(Clause) :-
    \+ \+ (
        '$name_variables'(Clause),
        (   Clause = (Head :- true) -> '$portray'(Head)
        ;   Clause = (Head :- Body) -> '$portray'(Head), write(' :-\n    '), '$portray_goals'(Body, 4)
        ;   '$portray'(Clause)
        ),
        write('.\n')
    ).
'$portray'(Term) :- write_term(Term, [quoted(true), numbervars(true), spacing(next_argument), priority(999)]).
'$portray_goals'(Body, Indent) :-
    (   Body = (First, Rest) -> '$portray_goals'(First, Indent), write(',\n'), tab(Indent), '$portray_goals'(Rest, Indent)
    ;   '$branches'(Body, _, _, _) -> write('(   '), '$portray_branches'(Body, Indent), nl, tab(Indent), write(')')
    ;   Body = (\+ Goal), Goal \= (_, _) -> write('\\+ '), Inner is Indent + 3, '$portray_goals'(Goal, Inner)
    ;   '$portray'(Body)
    ).
'$portray_branches'(Body, Indent) :-
    (   '$branches'(Body, Left, Sign, Right)
    ->  Inner is Indent + 4,
        ( Body = (_ ; _), Left \= (_ ; _) -> '$portray_branches'(Left, Indent) ; '$portray_goals'(Left, Inner) ),
        nl, tab(Indent), write(Sign),
        ( Body = (_ ; _) -> '$portray_branches'(Right, Indent) ; '$portray_goals'(Right, Inner) )
    ;   Inner is Indent + 4, '$portray_goals'(Body, Inner)
    ).
'$branches'((Left ; Right), Left, ';   ', Right).
'$branches'((Left -> Right), Left, '->  ', Right).
'$branches'((Left *-> Right), Left, '*-> ', Right).

listing(Named) :-
    ( Named = Name/Arity -> true ; Name = Named ),
    forall(( current_predicate(Name/Arity), functor(Head, Name, Arity) ),
           (   ( predicate_property(Head, dynamic) -> format(":- dynamic ~q.~n~n", [Name/Arity]) ; true ),
               forall(clause(Head, Body), portray_clause((Head :- Body))), nl
           )).

% The common part of library(dcg/basics)

eos([], []).
remainder(Rest, Rest, []).
string([]) --> [].
string([Code|Codes]) --> [Code], string(Codes).
string_without(Ends, Codes) --> { string_codes(Ends, Stops) }, '$while'('$outside'(Stops), Codes).
'$outside'(Stops, Code) :- \+ memberchk(Code, Stops).
'$while'(Test, Codes) -->
    ( [Code], { call(Test, Code) } -> { Codes = [Code|Rest] }, '$while'(Test, Rest) ; { Codes = [] } ).
'$in_class'(Class, Code) :- '$is_character'(Code, Class).
blank --> [Code], { '$is_character'(Code, space) }.
blanks --> '$while'('$in_class'(space), _).
white --> [Code], { '$is_character'(Code, white) }.
whites --> '$while'('$in_class'(white), _).
nonblanks(Codes) --> '$while'('$in_class'(graph), Codes).
digit(Code) --> [Code], { '$is_character'(Code, digit) }.
digits(Codes) --> '$while'('$in_class'(digit), Codes).
integer(Value) --> '$signed'(Codes), { number_codes(Value, Codes) }.
number(Value) -->
    '$signed'(Whole),
    ( ".", digit(First) -> digits(Rest), { append(Whole, [0'., First|Rest], Mantissa) } ; { Mantissa = Whole } ),
    ( ( "e" ; "E" ), '$signed'(Exponent) -> { append(Mantissa, [0'e|Exponent], Codes) } ; { Codes = Mantissa } ),
    { number_codes(Value, Codes) }.
'$signed'([Sign, First|Rest]) -->
    ( "-" -> { Sign = 0'- } ; ( "+" -> [] ; [] ), { Sign = 0'+ } ), digit(First), digits(Rest).
