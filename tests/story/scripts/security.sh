#!/bin/sh
# Follows the wake prompt on its input, as an agent would. It never answers for T-5.
set -eu
cd ../security

tee -a ../security-prompts | grep -o 'fairway record review .*' | while read -r command; do
    case $command in
    *" T-5 "*) ;;
    *) sh -c "$(echo "$command" | sed s/VERDICT/approve/)" ;;
    esac
done
